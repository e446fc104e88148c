"""Alembic's entry point. The product passes a connection; `alembic revision --autogenerate` opens its own."""

from alembic import context
from sqlalchemy import Connection, create_engine

from app import nouns
from app.db import Base, database_url


def migrate(connection: Connection) -> None:
    context.configure(connection, target_metadata=Base.metadata, render_as_batch=True)
    with context.begin_transaction():
        context.run_migrations()


if given := context.config.attributes.get("connection"):
    migrate(given)
else:
    nouns.parts("tables")
    with create_engine(database_url()).begin() as own:
        migrate(own)
