"""Arrays in, arrays out: nothing here knows of the web, the database or jobs."""
