"""Runs jobs, embedded or under Celery. One thin module per noun."""
