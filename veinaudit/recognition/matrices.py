"""A score matrix on disk.

A cell is NaN until it is final, so a matrix is its own record of progress and survives a kill at any
point. Each sample's key follows the array in the same .npy file, where `numpy.load` does not look.
"""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import numpy as np

from veinaudit.runs.digests import KEY_LENGTH
from veinaudit.runs.files import atomic

SCORE = np.dtype("<f4")
KEY = np.dtype(f"S{KEY_LENGTH}")
BAND = 256  # rows read at once. Each band maps the file afresh, so its pages do not stay resident.
HEADERS = 512  # bytes, at most, of the two arrays' headers


def bands(size: int, height: int = BAND) -> Iterator[np.ndarray]:
    """The row numbers of each band."""
    for first in range(0, size, height):
        yield np.arange(first, min(first + height, size))


def map_matrix(path: Path) -> np.memmap:
    return np.load(path, mmap_mode="r")


def matrix_bytes(samples: int) -> int:
    return SCORE.itemsize * samples**2


def has_size(path: Path, samples: int) -> bool:
    """Whether there is a file of the size that a matrix of so many samples has."""
    if not path.exists():
        return False
    beyond_scores = path.stat().st_size - matrix_bytes(samples)
    return 0 <= beyond_scores <= KEY.itemsize * samples + HEADERS


def write_matrix(path: Path, keys: Sequence[str], band: Callable[[np.ndarray], np.ndarray]) -> Path:
    """Write every byte now, so that a full disk is an error here and never a crash in a mapped page."""
    header = {"descr": SCORE.str, "fortran_order": False, "shape": (len(keys), len(keys))}
    with atomic(path) as file:
        np.lib.format.write_array_header_1_0(file, header)
        for rows in bands(len(keys)):
            file.write(band(rows).astype(SCORE).tobytes())
        np.save(file, np.array(keys, KEY))
    return path


def stored_keys(path: Path) -> list[str] | None:
    """None if the file is missing or short."""
    try:
        matrix = map_matrix(path)
        with path.open("rb") as file:
            file.seek(matrix.offset + matrix.nbytes)
            return np.load(file).astype(str).tolist()
    except (OSError, ValueError, EOFError):
        return None


def open_matrix(keys: list[str], finished: Path, unfinished: Path) -> Path:
    """A matrix for these keys that holds every score already known from either file."""
    old_rows = {}  # for each file, where it has each of our samples, or -1
    for path in (finished, unfinished):
        old_keys = stored_keys(path)
        if old_keys == keys:
            return path
        if old_keys is not None:
            position = {key: row for row, key in enumerate(old_keys)}
            old_rows[path] = np.array([position.get(key, -1) for key in keys])

    def band(rows: np.ndarray) -> np.ndarray:
        scores = np.full((len(rows), len(keys)), np.nan, SCORE)
        for path, old in old_rows.items():
            known = old >= 0
            cells = np.ix_(known[rows], known)
            old_cells = np.ix_(old[rows][known[rows]], old[known])
            scores[cells] = np.fmax(scores[cells], map_matrix(path)[old_cells])
        return scores

    return write_matrix(unfinished, keys, band)
