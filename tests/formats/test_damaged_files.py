"""A damaged file gives a sound result or a message for the user, and nothing else."""

import random
from contextlib import suppress

import pytest

from app.errors import BadInput, TooLarge
from app.science.flight.model_files import load, save, starter
from app.science.model_folder import ARRAYS, MANIFEST
from tests.formats.damage import SAMPLES, damaged

COPIES = 25
DECODED_APART = ("tracks: workbook", "tracks: parquet")  # each copy starts a process


@pytest.mark.filterwarnings("ignore::UserWarning", "ignore::RuntimeWarning")
@pytest.mark.parametrize("name", SAMPLES)
def test_a_damaged_file_is_read_soundly_or_refused(tmp_path, name):
    (read, content), path, rng = SAMPLES[name], tmp_path / name, random.Random(name)
    path.write_bytes(content)
    read(path)
    for _ in range(3 if name in DECODED_APART else COPIES):
        path.write_bytes(damaged(content, rng))
        with suppress(BadInput, TooLarge):
            read(path)


def test_a_damaged_model_never_loads_as_another(tmp_path):
    manifest, rng = save(starter(), tmp_path), random.Random(0)
    content = (tmp_path / MANIFEST).read_bytes()
    threshold = repr(manifest["stages"]["raptor"]["threshold"]).encode()
    for copy in [content.replace(threshold, b"0.9"), *(damaged(content, rng) for _ in range(COPIES))]:
        (tmp_path / MANIFEST).write_bytes(copy)
        with suppress(BadInput):
            assert save(load(tmp_path), tmp_path / "again") == manifest
    (tmp_path / MANIFEST).write_bytes(content)
    (tmp_path / ARRAYS).write_bytes((tmp_path / ARRAYS).read_bytes()[:-1])
    with pytest.raises(BadInput, match="damaged"):
        load(tmp_path)
