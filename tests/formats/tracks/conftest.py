from dataclasses import replace

import pytest

from app.formats.tracks import Context, Mapping, read_tracks
from app.science.geodesy import Origin


@pytest.fixture
def read(tmp_path):
    """Reads content as an upload to a Dutch site. Keywords are the mapping's, or with `site` the context's."""

    def read(content, site=(), causal=False, **mapping):
        (tmp_path / "upload").write_bytes(content.encode() if isinstance(content, str) else content)
        context = replace(Context(Origin(53.45, 6.81, 12), "Europe/Amsterdam"), **dict(site))
        return read_tracks(tmp_path / "upload", "mine.csv", context, Mapping(**mapping), causal)

    return read
