"""`wingward tracks convert`."""

from typing import TYPE_CHECKING

from app.cli.root import tracks
from app.cli.track_input import track_input

if TYPE_CHECKING:
    from app.formats.tracks import TrackFile


@tracks.command()
@track_input
def convert(track_file: "TrackFile") -> None:
    """Print FILE's tracks in local metres and UTC. Stereo input comes out denoised."""
    from app.formats.export import print_csv

    print_csv(track_file.samples())
