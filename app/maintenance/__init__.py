"""Backing up, restoring and checking an installation."""
