"""Commands that run the service."""

import threading
from contextlib import nullcontext, suppress
from pathlib import Path

import click

from app.cli.root import NEW_FOLDER, wingward

port_option = click.option("--port", type=int, help="[default: 8000]")
data_dir_option = click.option("--data-dir", type=NEW_FOLDER, help="[default: ./wingward-data]")


def open_installation(**options: object) -> None:
    """Applies the options and brings the database up to date."""
    from app import db, logs, schema, settings

    settings.override(**options)
    logs.configure()
    schema.upgrade(db.database_url())


def open_existing(data_dir: Path | None) -> None:
    """For commands to which a mistyped folder must not look like an empty installation."""
    from app.db import DATABASE_FILE
    from app.settings import override, settings

    override(data_dir=data_dir)
    if not (settings().database_url or (settings().data_dir / DATABASE_FILE).exists()):
        raise click.ClickException(f"There is no installation in {settings().data_dir}. Name it with --data-dir.")
    open_installation()


@wingward.command()
@click.option("--host", help="[default: 127.0.0.1]")
@port_option
@data_dir_option
def serve(host: str | None, port: int | None, data_dir: Path | None) -> None:
    """Run the API and dashboard, and the workers too unless a broker is set."""
    from app import server
    from app.accounts.service import create_first_owner
    from app.db import writing
    from app.settings import settings
    from worker.supervisor import workers

    open_installation(host=host, port=port, data_dir=data_dir)
    listener, url = server.listen()
    with writing() as session:
        owner = create_first_owner(session)
    click.echo(f"Wingward is at {url}")
    if owner:
        click.echo(f"Sign in as {owner.username} with the password {owner.password} (shown this once).")
    server.exit_on_terminate()
    with nullcontext() if settings().broker_url else workers():
        server.run(listener)


@wingward.command()
@click.option("--queue", "queues", multiple=True, type=click.Choice(["ingest", "training"]), help="[default: both]")
@data_dir_option
def worker(queues: tuple[str, ...], data_dir: Path | None) -> None:
    """Run background jobs."""
    from app.jobs.tables import Queue
    from app.server import exit_on_terminate
    from worker.supervisor import workers

    open_installation(data_dir=data_dir)
    exit_on_terminate()
    with workers(map(Queue, queues or Queue)), suppress(KeyboardInterrupt):
        click.echo("Waiting for jobs.")
        threading.Event().wait()


@wingward.command()
@port_option
@click.option("--data-dir", type=NEW_FOLDER, default="wingward-demo", show_default=True)
def demo(port: int | None, data_dir: Path) -> None:
    """Run everything, with simulated sites and a live feed."""
    from app import server
    from app.demo import feeds, prepare
    from worker.supervisor import workers

    # Empty URLs keep the demo out of a real database that the environment may name.
    open_installation(port=port, data_dir=data_dir, database_url="", broker_url="", store_url="")
    listener, url = server.listen()
    server.exit_on_terminate()
    with workers():
        click.echo("Preparing simulated sites…", err=True)
        sites, logins = prepare()
        click.echo(f"Wingward is at {url} with simulated data. Sign in as one of:")
        click.echo("\n".join(f"  {login.username:<14} {login.password}" for login in logins))
        with feeds(sites, url):
            server.run(listener)
