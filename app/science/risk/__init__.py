"""How much each species endangers aircraft, and which strikes call for an assessment."""
