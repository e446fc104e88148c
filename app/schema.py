"""Brings the database's schema up to date."""

from importlib.resources import files

from alembic import command
from alembic.config import Config
from alembic.util import CommandError
from sqlalchemy import URL, Connection, NullPool, create_engine, func, select
from sqlalchemy.exc import OperationalError

from app import nouns
from app.db import BUSY_TIMEOUT_S
from app.errors import WingwardError

ADVISORY_LOCK = 0x57494E47


def upgrade(url: URL) -> None:
    """Apply the missing revisions, all or none. Processes that start together take turns."""
    nouns.parts("tables")
    try:
        upgrade_sqlite(url) if url.get_backend_name() == "sqlite" else upgrade_postgresql(url)
    except CommandError as error:
        raise WingwardError(f"The database at {url} is from a newer Wingward: {error}") from error
    except OperationalError as error:
        raise WingwardError(f"The database at {url} cannot be used: {error.orig}") from error


def upgrade_postgresql(url: URL) -> None:
    with create_engine(url, poolclass=NullPool).begin() as connection:
        connection.execute(select(func.pg_advisory_xact_lock(ADVISORY_LOCK)))
        command.upgrade(config(connection), "head")


def upgrade_sqlite(url: URL) -> None:
    # Foreign keys stay off on this connection: with them on, rebuilding a table deletes its cascading children.
    bare = create_engine(url, poolclass=NullPool, connect_args={"timeout": BUSY_TIMEOUT_S, "isolation_level": None})
    with bare.begin() as connection:
        connection.exec_driver_sql("BEGIN IMMEDIATE")
        version = "PRAGMA schema_version"
        before = connection.exec_driver_sql(version).scalar()
        command.upgrade(config(connection), "head")
        changed = connection.exec_driver_sql(version).scalar() != before
        if changed and (broken := connection.exec_driver_sql("PRAGMA foreign_key_check").first()):
            raise WingwardError(f"The upgrade would orphan rows of {broken[0]}, so it was undone.")


def config(connection: Connection) -> Config:
    made = Config(attributes={"connection": connection})
    made.set_main_option("script_location", str(files("migrations")).replace("%", "%%"))
    return made
