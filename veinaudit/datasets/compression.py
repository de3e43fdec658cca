"""Opening a file that may be compressed, as its suffix says."""

import bz2
import gzip
import io
import lzma
import os
import tarfile
import zipfile
from collections.abc import Callable
from pathlib import Path
from typing import IO, Any

import pyarrow as pa


def open_decompressed(path: Path) -> IO[bytes]:
    """The content of a plain or compressed file, or of the only file in an archive."""
    name = os.path.expanduser(path)  # noqa: PTH111 (Path.expanduser raises on a file called ~old.csv)
    for suffixes, opener in OPENERS.items():
        if name.lower().endswith(suffixes):
            return opener(name)
    return Path(name).open("rb")


def _open_zip(name: str) -> io.BytesIO:
    with zipfile.ZipFile(name) as archive:
        members = archive.namelist()
        if not members:
            raise ValueError(f"Zero files found in ZIP file {name}")
        if len(members) > 1:
            raise ValueError(f"Multiple files found in ZIP file. Only one file per ZIP: {members}")
        return io.BytesIO(archive.read(members[0]))


def _open_tar(name: str) -> io.BytesIO:
    with tarfile.open(name) as archive:
        members = archive.getnames()
        if len(members) > 1:
            raise ValueError(f"Multiple files found in TAR archive. Only one file per TAR archive: {members}")
        file = archive.extractfile(members[0]) if members else None
        if file is None:
            raise ValueError(f"Zero files found in TAR archive {name}")
        return io.BytesIO(file.read())


# The first that fits is used, so .tar.gz comes before .gz.
OPENERS: dict[tuple[str, ...], Callable[[str], Any]] = {
    (".tar", ".tar.gz", ".tar.bz2", ".tar.xz"): _open_tar,
    (".zip",): _open_zip,
    (".gz",): gzip.open,
    (".bz2",): bz2.open,
    (".xz",): lzma.open,
    (".zst",): lambda name: pa.input_stream(name, compression="zstd"),
}
