"""Alembic's entry point. The product passes a connection; `alembic revision --autogenerate` opens its own."""

from typing import Literal

from alembic import context
from sqlalchemy import Connection, create_engine

from app import nouns
from app.db import Base, UtcDateTime, database_url


def render_type(kind: str, item: object, _: object) -> str | Literal[False]:
    """A revision must not depend on the product's code, which goes on changing."""
    return "sa.DateTime(timezone=True)" if isinstance(item, UtcDateTime) else False


def migrate(connection: Connection) -> None:
    context.configure(connection, target_metadata=Base.metadata, render_as_batch=True, render_item=render_type)
    with context.begin_transaction():
        context.run_migrations()


if given := context.config.attributes.get("connection"):
    migrate(given)
else:
    nouns.parts("tables")
    with create_engine(database_url()).begin() as own:
        migrate(own)
