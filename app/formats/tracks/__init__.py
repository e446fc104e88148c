"""Track files in every layout, to `Tracks`. See docs/track-files.md."""

from app.formats.tracks.layouts import FIELDS, Layout, Mapping, NeedsMapping
from app.formats.tracks.reader import TrackFile, read_tracks, track_signature
from app.formats.tracks.samples import Context

__all__ = ["FIELDS", "Context", "Layout", "Mapping", "NeedsMapping", "TrackFile", "read_tracks", "track_signature"]
