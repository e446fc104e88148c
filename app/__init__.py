"""Wingward: wildlife surveys, flight tracks and collision alerts."""
