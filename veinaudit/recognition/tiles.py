"""Filling a score matrix on disk, tile by tile.

A cell is NaN until it is final, so a matrix is its own record of progress and survives a kill at any
point. Each sample's key follows the array in the same .npy file, where `numpy.load` does not look.
"""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from veinaudit.errors import InputError
from veinaudit.runs.store import atomic
from veinaudit.runs.workers import Workers

Wanted = Callable[[np.ndarray, np.ndarray], np.ndarray]  # rows, columns -> the cells to score
COLUMNS = 256  # the block of the bit-sliced kernel
BAND = 256  # rows read at once. Each band maps the file afresh, so its pages do not stay resident.


def open_matrix(keys: np.ndarray, finished: Path, unfinished: Path) -> Path:
    """A matrix for these keys that holds every score already known from either file."""
    known = {path: old for path in (finished, unfinished) if (old := stored_keys(path)) is not None}
    for path, old in known.items():
        if np.array_equal(old, keys):
            return path
    places = {}
    for path, old in known.items():
        position = {key: index for index, key in enumerate(old)}
        places[path] = np.array([position.get(key, -1) for key in keys])

    def band(rows: np.ndarray) -> np.ndarray:
        scores = np.full((len(rows), len(keys)), np.nan, np.float32)
        for path, place in places.items():
            cells = np.ix_(place[rows] >= 0, place >= 0)
            old = np.load(path, mmap_mode="r")[np.ix_(place[rows][place[rows] >= 0], place[place >= 0])]
            scores[cells] = np.fmax(scores[cells], old)
        return scores

    return write_matrix(unfinished, keys, band)


def write_matrix(path: Path, keys: np.ndarray, band: Callable[[np.ndarray], np.ndarray]) -> Path:
    """Write every byte now, so that a full disk is an error here and never a crash in a mapped page."""
    with atomic(path) as file:
        header = {"descr": "<f4", "fortran_order": False, "shape": (len(keys), len(keys))}
        np.lib.format.write_array_header_1_0(file, header)
        for rows in bands(len(keys)):
            file.write(band(rows).astype("<f4").tobytes())
        np.save(file, keys)
    return path


def bands(size: int, height: int = BAND) -> Iterator[np.ndarray]:
    return (np.arange(first, min(first + height, size)) for first in range(0, size, height))


def stored_keys(path: Path) -> np.ndarray | None:
    try:
        matrix = np.load(path, mmap_mode="r")
        with path.open("rb") as file:
            file.seek(matrix.offset + matrix.nbytes)
            return np.load(file)
    except (OSError, ValueError, EOFError):
        return None


def missing_tiles(path: Path, wanted: Wanted, symmetric: bool) -> list[tuple[list[int], list[int]]]:
    """The rows and columns of tiles that cover the wanted cells which have no score yet."""
    size, tiles = len(np.load(path, mmap_mode="r")), []
    everyone = np.arange(size)
    for rows in bands(size, 64 if size < 4096 else BAND):  # low tiles waste less along the diagonal
        unknown = np.isnan(np.load(path, mmap_mode="r")[rows[0] : rows[-1] + 1])
        missing = unknown & _cells(wanted, rows, everyone, symmetric)
        fresh = unknown.all(axis=1)  # new images need every column, and old ones only the new columns
        for group in (fresh, ~fresh):
            needed = np.flatnonzero(missing[group].any(axis=0))
            for first in range(0, len(needed), COLUMNS):
                columns = needed[first : first + COLUMNS]
                tiles.append((rows[group & missing[:, columns].any(axis=1)].tolist(), columns.tolist()))
    return tiles


def _cells(wanted: Wanted, rows: np.ndarray, columns: np.ndarray, symmetric: bool) -> np.ndarray:
    """The wanted cells, without those that the mirror image of an upper cell will fill."""
    cells = wanted(rows, columns)
    return cells & ~(wanted(columns, rows).T & (rows[:, None] > columns)) if symmetric else cells


def fill_matrix(path: Path, stack: Callable[[], Path], method: Any, wanted: Wanted, workers: Workers) -> None:
    """Score the missing cells with `method.match`. `stack` gives the templates' file, if any are needed."""
    tiles = missing_tiles(path, wanted, method.symmetric)
    templates = str(stack().resolve()) if tiles else ""
    tasks = [(method.match, templates, *tile) for tile in tiles]
    # Built-in matchers, whose version is empty, release the GIL; a user's may not.
    for tile, scores in workers.map(
        f"Matching {method.name}", _score_tile, tasks, holds_gil=method.version != ""
    ):
        rows, columns = map(np.array, tile)
        cells = _cells(wanted, rows, columns, method.symmetric)
        if scores.shape != cells.shape or not np.isfinite(scores[cells]).all():
            raise InputError(
                f"The matcher of {method.name} must return a finite score for each reference and probe."
            )
        matrix = np.load(path, mmap_mode="r+")
        r, c = np.nonzero(cells)
        if method.symmetric:  # the mirror image first, as the cell itself is what marks a pair done
            matrix[columns[c], rows[r]] = scores[cells]
        matrix[rows[r], columns[c]] = scores[cells]


def _score_tile(
    match: Callable, templates: str, rows: list[int], columns: list[int]
) -> tuple[tuple, np.ndarray]:
    try:
        stack = np.asarray(np.load(templates, mmap_mode="r"))
    except FileNotFoundError:
        raise InputError("A worker cannot see the output folder. All workers must share it.") from None
    return (rows, columns), np.asarray(match(stack[rows], stack[columns]), np.float32)
