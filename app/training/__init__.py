"""Retraining a site's track model from its labels, and the quality of those labels."""
