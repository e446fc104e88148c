"""The command groups, and what all commands share."""

import time
from pathlib import Path
from typing import Any

import click

from app.errors import WingwardError

FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)
NEW_FOLDER = click.Path(file_okay=False, path_type=Path)


class Refusing(click.Group):
    """Ends with a message and a non-zero status, not a traceback, when the cause is the user's to mend."""

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise  # click ends quietly when a reader such as `head` has had enough
        except (WingwardError, OSError) as error:
            raise click.ClickException(str(error)) from error


@click.group(cls=Refusing)
@click.version_option(package_name="wingward")
def wingward() -> None:
    """Keep wildlife away from aircraft and wind turbines."""


@wingward.group()
def tracks() -> None:
    """Convert, measure, learn from and classify flight tracks."""


@wingward.group()
def survey() -> None:
    """Find, place and count animals in drone frames."""


class ProgressLines:
    """A `Progress` that writes to standard error, once a second at most."""

    next_s = 0.0

    def __call__(self, share: float, message: str) -> None:
        if time.monotonic() >= self.next_s:
            self.next_s = time.monotonic() + 1
            click.echo(f"{share:4.0%} {message}", err=True)


show_progress = ProgressLines()
