"""Stored files. A file's key is the SHA-256 of its content, so it never changes and is never stored twice."""

import hashlib
import json
import os
import shutil
import tempfile
from collections.abc import AsyncIterator, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO

from anyio.to_thread import run_sync

from app.settings import data_dir

CHUNK_BYTES = 4 << 20


@dataclass(frozen=True)
class Stored:
    key: str
    size_bytes: int


class Incoming:
    """A file on its way in, hashed as it is written. It gets its name only once it is whole and on disk."""

    def __init__(self, file: IO[bytes]) -> None:
        self.file, self.digest = file, hashlib.sha256()

    def write(self, chunk: bytes | memoryview) -> None:
        self.digest.update(chunk)
        self.file.write(chunk)

    def keep(self) -> Stored:
        stored = Stored(self.digest.hexdigest(), self.file.tell())
        if not path(stored.key).exists():
            self.file.flush()
            os.fsync(self.file.fileno())
            self.file.close()
            path(stored.key).parent.mkdir(exist_ok=True)
            Path(self.file.name).replace(path(stored.key))
        return stored


@contextmanager
def incoming() -> Iterator[Incoming]:
    with scratch() as folder, (folder / "incoming").open("wb") as file:
        yield Incoming(file)


@contextmanager
def scratch() -> Iterator[Path]:
    """A temporary folder on the same disk as the store."""
    with tempfile.TemporaryDirectory(dir=data_dir("scratch")) as folder:
        yield Path(folder)


def path(key: str) -> Path:
    """A local path from which the file can be read."""
    return data_dir("files") / key[:2] / key


def read(key: str, offset: int = 0, size_bytes: int = -1) -> bytes:
    with path(key).open("rb") as file:
        file.seek(offset)
        return file.read(size_bytes)


def put_bytes(content: bytes | memoryview) -> Stored:
    with incoming() as new:
        new.write(content)
        return new.keep()


def put_file(source: IO[bytes]) -> Stored:
    with incoming() as new:
        for chunk in iter(partial(source.read, CHUNK_BYTES), b""):
            new.write(chunk)
        return new.keep()


async def receive(chunks: AsyncIterator[bytes]) -> Stored:
    """Store a request's body as it arrives. The route's `max_body_size` caps it."""
    with incoming() as new:
        async for chunk in chunks:
            new.write(chunk)  # into the page cache: quicker than a hop to a thread
        return await run_sync(new.keep)


def put_folder(source: Path) -> dict[str, str]:
    """Store every file under a folder; gives their keys by relative name."""
    keys = {}
    for member in sorted(filter(Path.is_file, source.rglob("*"))):
        with member.open("rb") as file:
            keys[member.relative_to(source).as_posix()] = put_file(file).key
    return keys


def folder(keys: Mapping[str, str]) -> Path:
    """A local copy of a folder that `put_folder` stored."""
    copy = data_dir("cache") / hashlib.sha256(json.dumps(keys, sort_keys=True).encode()).hexdigest()
    if not copy.exists():
        with scratch() as staging:
            for name, key in keys.items():
                (staging / "copy" / name).parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(path(key), staging / "copy" / name)
            try:
                (staging / "copy").rename(copy)
            except OSError:
                if not copy.exists():  # otherwise another process was first
                    raise
    return copy
