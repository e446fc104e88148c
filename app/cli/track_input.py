"""The FILE argument and the options that every command that reads tracks shares."""

import functools
import inspect
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from app.cli.root import FILE

if TYPE_CHECKING:
    from app.formats.tracks import TrackFile

Command = Callable[..., None]
REJECTED_SHOWN = 20


def _origin(_: click.Context, __: click.Parameter, text: str | None) -> tuple[float, ...] | None:
    if text is None:
        return None
    try:
        latitude, longitude, ground_m = map(float, text.split(","))
    except ValueError as error:
        raise click.BadParameter("give three numbers, such as 53.45,6.81,12") from error
    return latitude, longitude, ground_m


def _columns(_: click.Context, __: click.Parameter, pairs: tuple[str, ...]) -> dict[str, str]:
    if not all("=" in pair for pair in pairs):
        raise click.BadParameter("give a field and its column, such as height=Hoogte")
    return dict(pair.split("=", 1) for pair in pairs)


OPTIONS = (
    click.argument("file", type=FILE),
    click.option("--rig", type=FILE, metavar="CSV", help="The stereo rig, a row per module."),
    click.option("--origin", callback=_origin, metavar="LAT,LON,GROUND_M", help="The site's origin and ground level."),
    click.option("--timezone", metavar="ZONE", help="Zone of times without an offset, such as Europe/Amsterdam."),
    click.option(
        "--map",
        "columns",
        multiple=True,
        callback=_columns,
        metavar="FIELD=COLUMN",
        help="Where a field is. Repeatable.",
    ),
    click.option("--height-datum", type=click.Choice(["ground", "sea"]), help="What heights are above."),
    click.option("--date-order", type=click.Choice(["dmy", "mdy"]), help="How to read a date like 01/02/2026."),
    click.option(
        "--repeated-hour", type=click.Choice(["first", "second"]), help="Which is meant when clocks have gone back."
    ),
)


def track_input(command: Command, causal: bool = False) -> Command:
    """Reads FILE and passes it on as `track_file`.

    A command that names them also gets the `context`, and `read`, which reads another file with the same options.
    """

    @functools.wraps(command)
    def run(file: Path, rig: Path | None, origin: tuple[float, ...] | None, timezone: str | None, **rest: Any) -> None:
        from app.formats.rig import read_rig
        from app.formats.times import check_zone
        from app.formats.tracks import Context, Mapping, read_tracks
        from app.science.geodesy import Origin

        context = Context(
            Origin(*origin) if origin else None, timezone and check_zone(timezone), read_rig(rig) if rig else ()
        )
        mapping = Mapping(*map(rest.pop, ("columns", "height_datum", "date_order", "repeated_hour")))

        def read(path: Path) -> "TrackFile":
            track_file = read_tracks(path, path.name, context, mapping, causal)
            _report(path.name, track_file)
            return track_file

        named = inspect.signature(command).parameters
        extras = {name: extra for name, extra in (("context", context), ("read", read)) if name in named}
        command(track_file=read(file), **extras, **rest)

    for option in reversed(OPTIONS):
        option(run)
    return run


def causal_track_input(command: Command) -> Command:
    """The same, for a command that must see each track as a live feed would have shown it."""
    return track_input(command, causal=True)


def _report(name: str, track_file: "TrackFile") -> None:
    rejected = track_file.rejected
    lines = [f"{name}, line {line}: {reason}" for line, reason in rejected.head(REJECTED_SHOWN).rows()]
    lines += [f"Rows rejected: {len(rejected):,}. The rest were kept."] * bool(lines)
    for line in lines + track_file.notes:
        click.echo(line, err=True)
