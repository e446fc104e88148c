"""Each site's model versions, and which of them is in use."""
