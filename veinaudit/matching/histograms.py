"""Matching LBP block histograms over shifts, strip by strip."""

import numpy as np
from numba import njit

from .primitives import best_chain, chain_table, in_order, intersection

ROWS, COLUMNS, BINS = 32, 20, 32  # blocks start every 2 rows and 8 columns of pixels, and overlap by half
ROLLS, SLIDES = 10, 4  # block positions to each side
STRIPS = COLUMNS // 2
HEIGHT = ROWS // 2 + ROLLS  # blocks in a run; a roll wraps round, so every shift compares as many
LENGTH = ROWS // 2 * BINS  # bytes in a strip
STEP_COST = 0.008


def histogram_scores(references: np.ndarray, probes: np.ndarray) -> np.ndarray:
    """Histogram intersection beyond chance, along the best chain of strips.

    A strip is a column of blocks. Its chance level is its mean intersection over all rolls.
    """
    table = chain_table(STRIPS, 2 * ROLLS + 1, 2 * SLIDES + 1)
    return _score_all(references, probes, table, np.zeros((STRIPS, 2), np.int64))


def pack(histograms: np.ndarray) -> np.ndarray:
    """The (32, 20, 32) histograms of `extractors.lbp` as a template.

    Only what a block has more of than the finger as a whole is kept. Each column's even blocks, then its
    odd ones, lie end to end, so that a strip at any roll is one run of bytes.
    """
    usual = histograms.sum(axis=(0, 1)) / max(1, histograms.any(axis=2).sum())
    excess = np.clip(np.rint(4 * (histograms - usual)), 0, 255).astype(np.uint8)
    rows = (2 * np.arange(HEIGHT) + np.arange(2)[:, None] - ROLLS) % ROWS
    return excess.transpose(1, 0, 2)[:, rows].ravel()


@njit(cache=True, nogil=True, error_model="numpy")
def _score_all(references: np.ndarray, probes: np.ndarray, table: np.ndarray, path: np.ndarray) -> np.ndarray:
    scores = np.empty((len(references), len(probes)), np.float32)
    for first in range(0, len(probes), 8):  # eight probes stay in the cache
        for i in range(len(references)):
            for j in range(first, min(first + 8, len(probes))):
                a, b = in_order(references[i], probes[j])
                scores[i, j] = _score_pair(a, b, table, path)
    return scores


@njit(inline="always")
def _score_pair(a: np.ndarray, b: np.ndarray, table: np.ndarray, path: np.ndarray) -> float:
    scale = np.float32(1 / (STRIPS * LENGTH * 4))
    for s in range(STRIPS):
        here = (4 * s * HEIGHT + ROLLS // 2) * BINS
        for x in range(2 * SLIDES + 1):
            column, total = 2 * s + x - SLIDES, 0
            for y in range(2 * ROLLS + 1):
                there = ((2 * column + y % 2) * HEIGHT + y // 2) * BINS
                shared = intersection(a, here, b, there, LENGTH) if 0 <= column < COLUMNS - 1 else 0
                table[s, y + 1, x + 1] = shared
                total += shared
            chance = np.float32(total / (2 * ROLLS + 1))
            for y in range(2 * ROLLS + 1):
                table[s, y + 1, x + 1] = (table[s, y + 1, x + 1] - chance) * scale
    return best_chain(table, np.float32(STEP_COST), path)
