"""Matching vein maps strip by strip, so that a finger may roll, twist, tilt, bend and stretch.

A map has 64 rows, so a column is one uint64 and an overlap is a count of bits. One map is cut into
strips along the finger. A coarse search over all poses finds where they go, and a fine one scores them.
"""

from typing import Any, NamedTuple

import cv2
import numpy as np
from numba import njit

from .primitives import best_chain, chain_table, count_bits, in_order

ROWS, COLUMNS = 64, 160
MARGIN = 49  # empty columns on both sides: one more than the longest slide, for the running counts
WIDTH = COLUMNS + 2 * MARGIN
STEP_COST = 0.004  # as a share of a perfect score


class Grid(NamedTuple):
    strips: int
    taps: int  # columns read in each strip: veins run along the finger, so their neighbours add little
    rolls: int  # steps to each side, across the finger
    slides: int  # steps to each side, along it
    roll_step: int
    slide_step: int


COARSE = Grid(4, 4, 11, 10, 2, 4)
FINE = Grid(10, 8, 6, 4, 1, 2)


def pack(veins: np.ndarray) -> np.ndarray:
    """A bool (64, 160) vein map as words: its columns thickened for the coarse search, and as they are."""
    thick = cv2.blur(veins.astype(np.float32), (5, 3)) > 0.25
    # Coarse rolls are even, so the odd rows are free to carry a second column, which halves the work.
    thick[1::2] = np.roll(thick[1::2], -5, axis=1)
    columns = np.packbits([thick.T, veins.T], axis=2, bitorder="little")
    return np.ascontiguousarray(columns).view("<u8")[..., 0]


def unpack(template: np.ndarray) -> np.ndarray:
    return np.unpackbits(template[1, :, None].view(np.uint8), axis=1, bitorder="little").T > 0


def elastic_scores(references: np.ndarray, probes: np.ndarray) -> np.ndarray:
    """Overlap beyond chance, along the best chain of strips: near 1 for copies, 0 for an empty map."""
    return _score_all(_widen(references), _widen(probes), *_scratch())


def alignment(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """The (rows, columns) by which each strip of template `a` moves to lie on `b`."""
    coarse, fine, path = _scratch()
    _score_pair(_widen(a[None])[0], _widen(b[None])[0], coarse, fine, path)
    return path


def _widen(templates: np.ndarray) -> np.ndarray:
    """Flat rows of: both padded layers, then their running counts of vein pixels."""
    columns = np.pad(templates, ((0, 0), (0, 0), (MARGIN, MARGIN)))
    counts = np.bitwise_count(columns).astype(np.uint64)
    return np.hstack([columns, counts.cumsum(axis=2) - counts]).reshape(len(templates), 4 * WIDTH)


def _scratch() -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    coarse, fine = (chain_table(g.strips, 2 * g.rolls + 1, 2 * g.slides + 1) for g in (COARSE, FINE))
    return coarse, fine, np.zeros((FINE.strips, 2), np.int64)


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
    veins_a, veins_b = np.float32(a[-1]), np.float32(b[-1])
    perfect = np.sqrt(veins_a * (1 - veins_a / (ROWS * COLUMNS)) * veins_b * (1 - veins_b / (ROWS * COLUMNS)))
    cost = np.float32(STEP_COST * perfect)
    _search(a, b, COARSE, 0, 0, coarse, cost, path)
    roll, slide = (path[1, 0] + path[2, 0]) // 2, (path[1, 1] + path[2, 1]) // 2  # the middle strips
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
    cost: Any,
    path: np.ndarray,
) -> float:
    """The best chain over a grid of shifts around (roll, slide). The strips' shifts go into `path`."""
    width = COLUMNS // grid.strips
    stride = width // grid.taps
    moved, chance = np.empty(grid.taps, np.uint64), np.empty(2 * grid.slides + 1, np.float32)
    for s in range(grid.strips):
        start = MARGIN + s * width
        first = start + slide - grid.slides * grid.slide_step
        density = np.float32(a[2 * WIDTH + start + width] - a[2 * WIDTH + start]) / np.float32(
            width * ROWS * ROWS
        )
        counts, taps = b[2 * WIDTH + first :], b[first + stride // 2 :]
        for x in range(2 * grid.slides + 1):
            chance[x] = density * np.float32(
                np.int32(counts[x * grid.slide_step + width] - counts[x * grid.slide_step])
            )
        for y in range(2 * grid.rolls + 1):
            down = roll + (y - grid.rolls) * grid.roll_step
            for tap in range(grid.taps):
                moved[tap] = (
                    a[np.uint64(start + stride // 2 + tap * stride)]
                    << np.uint64(max(down, 0))
                    >> np.uint64(max(-down, 0))
                )
            for x in range(2 * grid.slides + 1):
                overlap = np.uint64(0)
                for tap in range(grid.taps):
                    overlap += count_bits(moved[tap] & taps[x * grid.slide_step + tap * stride])
                table[s, y + 1, x + 1] = np.float32(np.int32(overlap * np.uint64(stride))) - chance[
                    x
                ] * np.float32(ROWS - abs(down))
    gain = best_chain(table, cost, path)
    for s in range(grid.strips):
        path[s, 0] = roll + (path[s, 0] - grid.rolls) * grid.roll_step
        path[s, 1] = slide + (path[s, 1] - grid.slides) * grid.slide_step
    return gain
