"""Filling the missing cells of a score matrix, tile by tile. Only the main process writes."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np

from veinaudit.errors import InputError
from veinaudit.matching.bitslice import LANES
from veinaudit.recognition.matrices import BAND, bands, map_matrix, write_cells
from veinaudit.recognition.method import Method
from veinaudit.runs.workers import Workers

Wanted = Callable[[np.ndarray, np.ndarray], np.ndarray]  # rows, columns -> the cells to score

WIDTH = LANES  # the Miura kernel takes as long for fewer probes
LOW_BAND = 64  # low tiles waste less along the diagonal,
SMALL_MATRIX = 4096  # which matters below this many samples


class Tile(NamedTuple):
    # Lists, which Dask and joblib pass on as they are.
    rows: list[int]
    columns: list[int]


def fill_matrix(
    path: Path, stack: Callable[[], Path], method: Method, wanted: Wanted, workers: Workers
) -> None:
    """Score the wanted cells that are missing. `stack` gives the templates' file, if any are needed."""
    tiles = missing_tiles(path, wanted, method.symmetric)
    if not tiles:
        return
    templates = str(stack().resolve())
    tasks = [(method.match, templates, tile) for tile in tiles]
    scored = workers.map(f"Matching {method.name}", _score_tile, tasks, holds_gil=not method.releases_gil)
    for tile, scores in scored:
        _write_tile(path, tile, scores, method, wanted)


def missing_tiles(path: Path, wanted: Wanted, symmetric: bool) -> list[Tile]:
    """Tiles that cover the wanted cells which have no score yet."""
    size = len(map_matrix(path))
    tiles = []
    for rows in bands(size, LOW_BAND if size < SMALL_MATRIX else BAND):
        unknown = np.isnan(map_matrix(path)[rows[0] : rows[-1] + 1])
        missing = unknown & _cells(wanted, rows, np.arange(size), symmetric)
        is_new = unknown.all(axis=1)  # new images need every column, and old ones only the new columns
        for alike in (is_new, ~is_new):
            needed = np.flatnonzero(missing[alike].any(axis=0))
            for first in range(0, len(needed), WIDTH):
                columns = needed[first : first + WIDTH]
                lacking = alike & missing[:, columns].any(axis=1)
                tiles.append(Tile(rows[lacking].tolist(), columns.tolist()))
    return tiles


def _cells(wanted: Wanted, rows: np.ndarray, columns: np.ndarray, symmetric: bool) -> np.ndarray:
    """The wanted cells, without those that the mirror image of an upper cell will fill."""
    cells = wanted(rows, columns)
    if not symmetric:
        return cells
    mirrored = wanted(columns, rows).T & (rows[:, None] > columns)
    return cells & ~mirrored


def _score_tile(match: Callable, templates: str, tile: Tile) -> tuple[Tile, np.ndarray]:
    try:
        stack = np.asarray(np.load(templates, mmap_mode="r"))
    except FileNotFoundError:
        raise InputError("A worker cannot see the output folder. All workers must share it.") from None
    return tile, np.asarray(match(stack[tile.rows], stack[tile.columns]), np.float32)


def _write_tile(path: Path, tile: Tile, scores: np.ndarray, method: Method, wanted: Wanted) -> None:
    rows, columns = np.array(tile.rows), np.array(tile.columns)
    cells = _cells(wanted, rows, columns, method.symmetric)
    if scores.shape != cells.shape or not np.isfinite(scores[cells]).all():
        raise InputError(
            f"The matcher of {method.name} must return a finite score for each reference and probe."
        )
    if method.symmetric:  # the mirror image first, as the cell itself is what marks a pair done
        write_cells(path, columns, rows, scores.T, cells.T)
    write_cells(path, rows, columns, scores, cells)
