"""Matching vein maps strip by strip, so that a finger may roll, twist, tilt, bend and stretch.

A map has 64 rows, so a column is one uint64 and an overlap is a count of bits. One map is cut into
strips along the finger. A coarse search over all poses finds where they go, and a fine one scores them.
A roll is a shift across the finger, and a slide is one along it.
"""

from typing import NamedTuple

import cv2
import numpy as np

from extractors.compiling import njit

from .primitives import best_chain, chain_table, count_bits, in_order

ROWS, COLUMNS = 64, 160
MARGIN = 49  # empty columns on both sides: one more than the longest slide, for the running counts
WIDTH = COLUMNS + 2 * MARGIN
COUNTS = 2 * WIDTH  # from a column of a widened template to the count of vein pixels left of it


class Grid(NamedTuple):
    strips: int
    taps: int  # columns read in each strip: veins run along the finger, so their neighbours add little
    rolls: int  # steps to each side, across the finger
    slides: int  # steps to each side, along it
    roll_step: int
    slide_step: int


# Tuned with the default pipeline (docs/benchmarks.md).
COARSE = Grid(strips=4, taps=4, rolls=11, slides=10, roll_step=2, slide_step=4)
FINE = Grid(strips=10, taps=8, rolls=6, slides=4, roll_step=1, slide_step=2)
STEP_COST = 0.004  # as a share of a perfect score
THICK_WINDOW = (5, 3)  # columns and rows
THICK_SHARE = 0.25  # of the window, that must be vein

HALF_STRIDE = COLUMNS // (COARSE.strips * COARSE.taps) // 2  # midway between two coarse taps


def pack(veins: np.ndarray) -> np.ndarray:
    """Turn a vein map into a template.

    Parameters
    ----------
    veins : (64, 160) ndarray of bool
        True on veins.

    Returns
    -------
    template : (2, 160) ndarray of uint64
        The map's columns, a bit for each row: thickened for the coarse search, and as they are.
    """
    thick = cv2.blur(veins.astype(np.float32), THICK_WINDOW) > THICK_SHARE
    # Coarse rolls are even, so the odd rows are free to carry a second column, which halves the work.
    thick[1::2] = np.roll(thick[1::2], -HALF_STRIDE, axis=1)
    columns = np.packbits([thick.T, veins.T], axis=2, bitorder="little")
    return np.ascontiguousarray(columns).view("<u8")[..., 0]


def unpack(template: np.ndarray) -> np.ndarray:
    """The vein map that `pack` was given."""
    columns = template[1, :, None].view(np.uint8)
    return np.unpackbits(columns, axis=1, bitorder="little").T > 0


def elastic_scores(references: np.ndarray, probes: np.ndarray) -> np.ndarray:
    """Score vein maps by their overlap beyond chance, along the best chain of strips.

    Parameters
    ----------
    references : (m, 2, 160) ndarray of uint64
        Templates from `pack`.
    probes : (n, 2, 160) ndarray of uint64
        Likewise. A pair scores the same either way round.

    Returns
    -------
    scores : (m, n) ndarray of float32
        Near 1 for copies, and 0 for an empty map.
    """
    return _score_all(_widen(references), _widen(probes), *_scratch())


def alignment(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """The (rows, columns) by which each strip of template `a` moves to lie on `b`."""
    coarse, fine, path = _scratch()
    a, b = _widen(np.array([a, b]))
    _score_pair(a, b, coarse, fine, path)
    return path


def _widen(templates: np.ndarray) -> np.ndarray:
    """Flat rows of: both padded layers, then their running counts of vein pixels."""
    columns = np.pad(templates, ((0, 0), (0, 0), (MARGIN, MARGIN)))
    counts = np.bitwise_count(columns).astype(np.uint64)
    before = counts.cumsum(axis=2) - counts
    return np.hstack([columns, before]).reshape(len(templates), 4 * WIDTH)


def _scratch() -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    coarse, fine = (chain_table(g.strips, 2 * g.rolls + 1, 2 * g.slides + 1) for g in (COARSE, FINE))
    path = np.zeros((FINE.strips, 2), np.int64)
    return coarse, fine, path


@njit(cache=True, nogil=True)
def _score_all(
    references: np.ndarray, probes: np.ndarray, coarse: np.ndarray, fine: np.ndarray, path: np.ndarray
) -> np.ndarray:
    scores = np.empty((len(references), len(probes)), np.float32)
    for i in range(len(references)):
        for j in range(len(probes)):
            a, b = in_order(references[i], probes[j])
            scores[i, j] = _score_pair(a, b, coarse, fine, path)
    return scores


@njit(cache=True, nogil=True, error_model="numpy")
def _score_pair(
    a: np.ndarray, b: np.ndarray, coarse: np.ndarray, fine: np.ndarray, path: np.ndarray
) -> float:
    veins_a = np.float32(a[-1])  # the last running count is the total
    veins_b = np.float32(b[-1])
    empty_a = 1 - veins_a / (ROWS * COLUMNS)
    empty_b = 1 - veins_b / (ROWS * COLUMNS)
    perfect = np.sqrt(veins_a * empty_a * veins_b * empty_b)  # as in a correlation's denominator
    cost = np.float32(STEP_COST * perfect)
    _search(a, b, COARSE, 0, 0, coarse, cost, path)
    # The fine search is centred between the two middle strips.
    roll = (path[1, 0] + path[2, 0]) // 2
    slide = (path[1, 1] + path[2, 1]) // 2
    gain = _search(a[WIDTH:], b[WIDTH:], FINE, roll, slide, fine, cost, path)
    return gain / perfect if perfect else 0.0


@njit(inline="always")
def _search(
    a: np.ndarray,
    b: np.ndarray,
    grid: Grid,
    roll: int,
    slide: int,
    table: np.ndarray,
    cost: np.float32,
    path: np.ndarray,
) -> float:
    """The best chain over a grid of shifts around (roll, slide). The strips' shifts go into `path`.

    The casts are for speed: unsigned indices need no test for a negative, and int32 converts in vectors.
    """
    width = COLUMNS // grid.strips
    stride = width // grid.taps
    rolls = 2 * grid.rolls + 1
    slides = 2 * grid.slides + 1
    rolled = np.empty(grid.taps, np.uint64)
    chance_per_row = np.empty(slides, np.float32)
    for s in range(grid.strips):
        start = MARGIN + s * width
        leftmost = start + slide - grid.slides * grid.slide_step
        veins_a = a[COUNTS + start + width] - a[COUNTS + start]
        density = np.float32(veins_a) / np.float32(width * ROWS * ROWS)  # shared out among the rows
        counts_b = b[COUNTS + leftmost :]
        taps_b = b[leftmost + stride // 2 :]
        for x in range(slides):
            right = x * grid.slide_step
            veins_b = np.int32(counts_b[right + width] - counts_b[right])
            chance_per_row[x] = density * np.float32(veins_b)
        for y in range(rolls):
            down = roll + (y - grid.rolls) * grid.roll_step
            for tap in range(grid.taps):
                column = np.uint64(start + stride // 2 + tap * stride)
                rolled[tap] = _roll(a[column], down)
            shared_rows = np.float32(ROWS - abs(down))
            for x in range(slides):
                right = x * grid.slide_step
                hits = np.uint64(0)
                for tap in range(grid.taps):
                    hits += count_bits(rolled[tap] & taps_b[right + tap * stride])
                overlap = np.int32(hits * np.uint64(stride))  # a tap stands for `stride` columns
                chance = chance_per_row[x] * shared_rows
                table[s, y + 1, x + 1] = np.float32(overlap) - chance
    gain = best_chain(table, cost, path)
    for s in range(grid.strips):
        path[s, 0] = roll + (path[s, 0] - grid.rolls) * grid.roll_step
        path[s, 1] = slide + (path[s, 1] - grid.slides) * grid.slide_step
    return gain


@njit(inline="always")
def _roll(column: np.uint64, down: int) -> np.uint64:
    """A column's bits moved down, or up if negative. One of the shifts is 0, which saves a branch."""
    return column << np.uint64(max(down, 0)) >> np.uint64(max(-down, 0))
