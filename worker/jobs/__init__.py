"""Job handlers, one module per noun."""
