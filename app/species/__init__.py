"""Each site's species: one list and one set of names for tracks, surveys, strikes and the identifier."""
