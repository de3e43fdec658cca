"""A score matrix on disk.

A cell is NaN until it is final, so a matrix is its own record of progress and survives a kill at any
point. In the same .npy file, where `numpy.load` does not look, each row's checksum and each sample's key
follow the array. A row that fails its checksum is scored again, and so is its column.
"""

import zlib
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Literal

import numpy as np

from veinaudit.runs.digests import KEY_LENGTH
from veinaudit.runs.files import atomic

SCORE = np.dtype("<f4")
SUM = np.dtype("<u8")
KEY = np.dtype(f"S{KEY_LENGTH}")
BAND = 256  # rows read at once. Each band maps the file afresh, so its pages do not stay resident.
HEADERS = 512  # bytes, at most, of the two arrays' headers
MIXER = np.uint64(
    0x9E3779B97F4A7C15
)  # 2^64 over the golden ratio, which spreads a column's number over all bits
DAMAGED = Exception  # numpy parses a header as Python, so a damaged one can raise nearly anything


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
    return 0 <= beyond_scores <= (KEY.itemsize + SUM.itemsize) * samples + HEADERS


def _row_sums(scores: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """These columns' part in each row's checksum: a sum modulo 2^64, so that a tile can update it.

    The weights are odd, so a change to any one score changes the sum. The 1 makes a row of zeros count.
    """
    weights = (2 * columns.astype(SUM) + 1) * MIXER
    return np.einsum("rc,c->r", scores.view("<u4"), weights, dtype=SUM) + weights.sum()


def write_matrix(path: Path, keys: Sequence[str], band: Callable[[np.ndarray], np.ndarray]) -> Path:
    """Write every byte now, so that a full disk is an error here and never a crash in a mapped page."""
    header = {"descr": SCORE.str, "fortran_order": False, "shape": (len(keys), len(keys))}
    sums = []
    with atomic(path) as file:
        np.lib.format.write_array_header_1_0(file, header)
        for rows in bands(len(keys)):
            scores = np.ascontiguousarray(band(rows), SCORE)
            file.write(scores.data)
            sums.append(_row_sums(scores, np.arange(len(keys))))
        file.write(np.concatenate(sums).data)
        np.save(file, np.array(keys, KEY))
    return path


def _map_sums(path: Path, mode: Literal["r", "r+"]) -> np.memmap:
    matrix = map_matrix(path)
    return np.memmap(path, SUM, mode, matrix.offset + matrix.nbytes, len(matrix))


def write_cells(
    path: Path, rows: np.ndarray, columns: np.ndarray, scores: np.ndarray, chosen: np.ndarray
) -> None:
    """Store the `chosen` scores of a tile."""
    matrix = np.load(path, mmap_mode="r+")
    tile = np.ix_(rows, columns)
    before = np.asarray(matrix[tile])
    after = np.where(chosen, scores, before)
    matrix[tile] = after
    _map_sums(path, "r+")[rows] += _row_sums(after, columns) - _row_sums(before, columns)


def _keys(path: Path, has_sums: bool = True) -> list[str] | None:
    """None if the file is missing or short, or its headers are damaged."""
    try:
        matrix = map_matrix(path)
        with path.open("rb") as file:
            file.seek(matrix.offset + matrix.nbytes + has_sums * SUM.itemsize * len(matrix))
            keys = [key.decode("latin-1") for key in np.load(file).tolist()]
    except DAMAGED:
        return None
    is_ours = matrix.dtype == SCORE and matrix.shape == (len(keys), len(keys)) and matrix.flags.c_contiguous
    return keys if is_ours else None


def _sound_rows(path: Path) -> np.ndarray:
    size = len(map_matrix(path))
    sums = [_row_sums(map_matrix(path)[rows[0] : rows[-1] + 1], np.arange(size)) for rows in bands(size)]
    return np.concatenate(sums) == _map_sums(path, "r")


def seal(path: Path) -> int:
    """A checksum of the rows' checksums and the keys, by which a record knows its own matrix."""
    matrix = map_matrix(path)
    with path.open("rb") as file:
        file.seek(matrix.offset + matrix.nbytes)
        return zlib.crc32(file.read())


def is_whole(path: Path, sealed: int | None) -> bool:
    """Whether a finished matrix is as it was `sealed`. Format 1 had no checksums: only a short file shows."""
    if _keys(path, has_sums=sealed is not None) is None:
        return False
    return sealed is None or (seal(path) == sealed and bool(_sound_rows(path).all()))


def open_matrix(
    keys: list[str], finished: Path, unfinished: Path, is_complete: Callable[[Path], bool]
) -> Path:
    """A matrix for these keys that holds every sound score from either file.

    It is the finished one only if that needs no more scores, so a result never changes in place.
    """
    old_rows = {}  # for each file, where it has each of our samples, or -1
    for path in (finished, unfinished):
        old_keys = _keys(path)
        if old_keys is None or set(keys).isdisjoint(old_keys):
            continue
        sound = _sound_rows(path)
        if old_keys == keys and sound.all() and (path == unfinished or is_complete(path)):
            return path
        position = {key: row for row, key in enumerate(old_keys) if sound[row]}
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
