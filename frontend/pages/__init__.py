"""Page routes, one module per noun. Pages only read; their scripts make changes through the API."""
