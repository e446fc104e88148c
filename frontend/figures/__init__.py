"""Plotly figures, one module per noun."""
