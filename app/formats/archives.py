"""ZIP archives of a survey's files."""

import io
import struct
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from typing import IO

from app.errors import BadInput, TooLarge
from app.formats.images import is_litter
from app.formats.limits import check_swelling

MAX_INDEX_BYTES = 16 << 20  # lists about 100,000 files
DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, ValueError, OverflowError, struct.error)


class _ShortReads(io.BufferedReader):
    """`zipfile` takes an archive's whole index in one read, and then makes an object of each entry."""

    def read(self, size: int | None = -1) -> bytes:
        if size and size > MAX_INDEX_BYTES:
            raise TooLarge("The archive lists far more files than a survey can hold.")
        return super().read(size)


@contextmanager
def open_archive(path: Path, name: str) -> Iterator[tuple[zipfile.ZipFile, list[zipfile.ZipInfo]]]:
    """The archive, and those of its members that are the user's files."""
    size_bytes = path.stat().st_size
    with _ShortReads(io.FileIO(path)) as file:
        try:
            archive = zipfile.ZipFile(file)
        except DAMAGE as error:
            raise BadInput(f"{name} is not a ZIP archive, or is cut short.") from error
        if not all(0 <= member.header_offset < size_bytes for member in archive.infolist()):
            raise BadInput(f"{name} is damaged: its index points outside it.")
        members = [member for member in archive.infolist() if _is_own(member.filename)]
        check_swelling(name, size_bytes, sum(member.file_size for member in members))
        yield archive, members


@contextmanager
def open_member(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> Iterator[IO[bytes]]:
    """Its unpacked bytes. Damage found inside the block is reported too."""
    if member.flag_bits & 1:
        raise BadInput("It is locked with a password.")
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise BadInput("It is not packed with Deflate. Unpack the archive and upload the folder.")
    try:
        with archive.open(member) as unpacked:
            yield unpacked
    except DAMAGE as error:
        raise BadInput(f"It is damaged in the archive ({error}).") from error


def _is_own(name: str) -> bool:
    return not (name.endswith("/") or is_litter(PurePosixPath(name.replace("../", ""))))
