"""People, their roles at each site, and API tokens."""
