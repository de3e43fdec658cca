"""Files that appear whole or not at all, and show any damage."""

import os
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

UNFINISHED = ".unfinished"
OWNER_ONLY = 0o600
CHECKSUM_BYTES = 4
BLOCK = 1 << 20


@contextmanager
def atomic(path: Path, mode: int = 0o666, durable: bool = False) -> Iterator[IO[bytes]]:
    """A file to write, which takes its place at `path` only once it is complete.

    Unless it is `durable`, a power cut may leave it damaged, so it must be checked when it is read.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    unfinished = path.with_name(path.name + UNFINISHED)
    try:
        with open(unfinished, "wb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            yield file
        if durable:
            flush(unfinished)
        unfinished.replace(path)
    finally:
        unfinished.unlink(missing_ok=True)


def flush(path: Path) -> None:
    """Wait until the file is on the disk."""
    with path.open("r+b") as file:
        os.fsync(file.fileno())


def move(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    source.replace(target)


def checksum(path: Path) -> int:
    total = 0
    with path.open("rb") as file:
        while block := file.read(BLOCK):
            total = zlib.crc32(block, total)
    return total


def write_sealed(path: Path, content: bytes) -> None:
    """With a checksum at its end. That spares thousands of small files a wait for the disk each."""
    with atomic(path) as file:
        file.write(content + _seal(content))


def read_sealed(path: Path) -> bytes | None:
    """None if the file is missing or damaged."""
    try:
        data = path.read_bytes()
    except OSError:
        return None
    content = data[:-CHECKSUM_BYTES]
    return content if content and data[-CHECKSUM_BYTES:] == _seal(content) else None


def _seal(content: bytes) -> bytes:
    return zlib.crc32(content).to_bytes(CHECKSUM_BYTES, "little")
