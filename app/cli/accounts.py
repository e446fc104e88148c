"""Commands that manage accounts and tokens directly in the database, for whoever runs the installation."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from app.cli.root import wingward
from app.cli.serve import data_dir_option, open_existing
from app.errors import NotFound

if TYPE_CHECKING:
    from sqlalchemy.orm import Session

ROLES = ["admin", "biologist", "ornithologist", "operator"]
site_option = click.option("--site", help="The site's name; without it, a token that acts as an owner.")


def transaction(context: click.Context, data_dir: Path | None) -> "Session":
    from app.db import writing

    open_existing(data_dir)
    return context.with_resource(writing())


def id_named(session: "Session", table: Any, name: str, **within: object) -> int:
    from sqlalchemy import select

    ids = {row.name: row.id for row in session.scalars(select(table).filter_by(**within))}
    if name not in ids:
        raise NotFound(f"{name!r} is not among the {table.__tablename__}: {', '.join(ids) or 'there are none'}.")
    return ids[name]


def site_id(session: "Session", name: str | None) -> Any:
    from app.sites.tables import Site

    return None if name is None else id_named(session, Site, name)


@wingward.group()
@data_dir_option
@click.pass_context
def users(context: click.Context, data_dir: Path | None) -> None:
    """Manage accounts and their roles."""
    context.obj = lambda: transaction(context, data_dir)


@users.command("list")
@click.pass_obj
def list_users(begin: Any) -> None:
    """List accounts, with their roles by site id."""
    from app.accounts import service
    from app.formats.export import print_rows

    rows = [
        (user.username, user.is_owner, user.disabled, " ".join(f"{g.site_id}:{g.role}" for g in user.grants))
        for user in service.users(begin())
    ]
    print_rows(("username", "owner", "disabled", "roles"), rows)


@users.command()
@click.argument("username")
@click.option("--owner", is_flag=True, help="Admin of every site, and of the accounts.")
@click.pass_obj
def add(begin: Any, username: str, owner: bool) -> None:
    """Create an account and print its password."""
    from app.accounts import service

    click.echo(service.create_user(begin(), username, owner).password)


@users.command()
@click.argument("username")
@click.argument("site")
@click.argument("roles", nargs=-1, type=click.Choice(ROLES))
@click.pass_obj
def grant(begin: Any, username: str, site: str, roles: tuple[str, ...]) -> None:
    """Give an account exactly these roles at the site with this name."""
    from app.accounts import service

    session = begin()
    service.set_roles(session, site_id(session, site), service.user_named(session, username).username, roles)


@users.command()
@click.argument("username")
@click.pass_obj
def reset(begin: Any, username: str) -> None:
    """Print a new password for an account, and sign it out everywhere."""
    from app.accounts import service

    session = begin()
    click.echo(service.set_password(session, service.user_named(session, username)).password)


@users.command()
@click.argument("username")
@click.option("--disabled/--enabled", default=None)
@click.option("--owner/--not-owner", default=None)
@click.pass_obj
def change(begin: Any, username: str, disabled: bool | None, owner: bool | None) -> None:
    """Disable or enable an account, or change whether it is an owner."""
    from app.accounts import schemas, service

    session = begin()
    wanted = schemas.UserChange(disabled=disabled, is_owner=owner)
    service.change_user(session, service.user_named(session, username), wanted)


@wingward.group()
@data_dir_option
@click.pass_context
def tokens(context: click.Context, data_dir: Path | None) -> None:
    """Manage API tokens for sensors and scripts."""
    context.obj = lambda: transaction(context, data_dir)


@tokens.command("list")
@site_option
@click.pass_obj
def list_tokens(begin: Any, site: str | None) -> None:
    """List tokens."""
    from app.accounts import service
    from app.formats.export import print_rows

    session = begin()
    rows = [(t.id, t.name, t.role, t.revoked_at) for t in service.tokens(session, site_id(session, site))]
    print_rows(("id", "name", "role", "revoked_at"), rows)


@tokens.command()
@click.argument("name")
@site_option
@click.option("--role", type=click.Choice([*ROLES, "sensor"]), required=True)
@click.option("--sensor", help="The sensor's name, for the role sensor.")
@click.pass_obj
def create(begin: Any, name: str, site: str | None, role: str, sensor: str | None) -> None:
    """Create a token and print it."""
    from app.accounts import schemas, service
    from app.accounts.tables import Role
    from app.sites.tables import Sensor

    session = begin()
    at = site_id(session, site)
    sensor_id = None if sensor is None else id_named(session, Sensor, sensor, site_id=at)
    wanted = schemas.TokenIn.model_construct(name=name, role=Role(role), sensor_id=sensor_id)
    click.echo(service.create_token(session, at, wanted, "command line").token)


@tokens.command()
@click.argument("token_id", type=click.IntRange(0, 2**31 - 1))
@site_option
@click.pass_obj
def revoke(begin: Any, token_id: int, site: str | None) -> None:
    """Revoke a token."""
    from app.accounts import service

    session = begin()
    service.revoke_token(session, site_id(session, site), token_id)
