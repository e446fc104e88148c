"""Alembic revisions, applied at start-up."""
