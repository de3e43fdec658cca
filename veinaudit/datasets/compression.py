"""The content of a file that may be compressed, as its suffix says."""

import bz2
import gzip
import lzma
import os
import tarfile
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from typing import IO, Any, NamedTuple

import pyarrow as pa

from veinaudit.datasets.limits import MEGABYTE, check_shape, check_size
from veinaudit.errors import InputError, some

BLOCK = 16 * MEGABYTE
HELD = 256 * MEGABYTE  # more is measured first, and read again only if it is within the limits
TAR = (".tar", ".tgz", ".tar.gz", ".tar.bz2", ".tar.xz")
STREAMS: dict[str, Callable[[Path], Any]] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
    ".zst": lambda path: pa.input_stream(str(path), compression="zstd"),
}


class Content(NamedTuple):
    data: bytes
    suffix: str  # in lower case, without that of the compression


def read_content(source: Path) -> Content:
    """That of a plain or compressed file, or of the only file in an archive."""
    path = Path(os.path.expanduser(source))  # noqa: PTH111 (Path.expanduser raises on a file called ~old.csv)
    stored = path.stat().st_size
    check_size(str(source), stored, stored)
    blocks = []
    size = lines = 0
    with _open(path) as (file, name):
        while block := file.read(BLOCK):
            size += len(block)
            lines += block.count(b"\n") or block.count(b"\r")
            check_size(str(source), size, stored)
            check_shape(str(source), rows=lines)
            if size <= HELD:
                blocks.append(block)
    if size > HELD:
        blocks.clear()
        with _open(path) as (file, name):
            blocks.append(file.read())
    return Content(b"".join(blocks), PurePosixPath(name).suffix.lower())


@contextmanager
def _open(path: Path) -> Iterator[tuple[IO[bytes], str]]:
    """The content, and its name."""
    suffix = path.suffix.lower()
    if path.name.lower().endswith(TAR):
        with tarfile.open(path) as tar:
            files = {}
            for member in tar:
                check_size(str(path), member.offset_data + member.size, path.stat().st_size)
                if member.isfile():
                    files[member.name] = member
            name = _only_file(list(files), path)
            yield tar.extractfile(files[name]), name  # type: ignore[misc]  # None only for other members
    elif suffix == ".zip":
        with zipfile.ZipFile(path) as archive:
            name = _only_file([each.filename for each in archive.infolist() if not each.is_dir()], path)
            with archive.open(name) as file:
                yield file, name
    elif suffix in STREAMS:
        with STREAMS[suffix](path) as file:
            yield file, path.stem
    else:
        with path.open("rb") as file:
            yield file, path.name


def _only_file(names: list[str], archive: Path) -> str:
    """macOS adds hidden files to every archive that it makes."""
    visible = [name for name in names if not PurePosixPath(name).name.startswith(".")]
    if len(visible) != 1:
        raise InputError(f"{archive} must hold one file, but holds {some(visible) or 'none'}.")
    return visible[0]
