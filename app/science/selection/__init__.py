"""Choosing features and classifiers for one stage of the cascade, and scoring the choice honestly."""
