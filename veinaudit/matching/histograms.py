"""Matching LBP block histograms over shifts, strip by strip."""

import numpy as np

from extractors.compiling import njit

from .primitives import best_chain, chain_table, in_order, intersection

# Tuned with the default pipeline (docs/benchmarks.md).
ROLLS = 10  # block positions to each side, across the finger
SLIDES = 4  # and along it
STEP_COST = 0.008

ROWS, COLUMNS, BINS = 32, 20, 32  # blocks start every 2 rows and 8 columns of pixels, and overlap by half
STRIPS = COLUMNS // 2  # a strip is the even blocks of an even column, so that no pixel counts twice
HEIGHT = ROWS // 2 + ROLLS  # blocks in a run; a roll wraps round, so every shift compares as many
LENGTH = ROWS // 2 * BINS  # bytes in a strip
LEVELS = 4  # a template holds counts in quarters
CACHED_PROBES = 8  # so many stay in the processor's cache while the references pass


def pack(histograms: np.ndarray) -> np.ndarray:
    """Turn block histograms into a template, keeping what a block has more of than the whole finger.

    Parameters
    ----------
    histograms : (32, 20, 32) ndarray
        From `extractors.lbp`.

    Returns
    -------
    template : 1-D ndarray of uint8
        For each column, a run of its even blocks and a run of its odd ones, so that a strip at any
        roll is contiguous.
    """
    filled_blocks = histograms.any(axis=2).sum()
    usual = histograms.sum(axis=(0, 1)) / max(1, filled_blocks)
    excess = np.rint(LEVELS * (histograms - usual))
    excess = np.clip(excess, 0, 255).astype(np.uint8)
    even = 2 * np.arange(HEIGHT) - ROLLS
    runs = np.array([even, even + 1]) % ROWS
    return excess.transpose(1, 0, 2)[:, runs].ravel()


def histogram_scores(references: np.ndarray, probes: np.ndarray) -> np.ndarray:
    """Score block histograms by their intersection beyond chance, along the best chain of strips.

    A strip is a column of blocks. Its chance level is its mean intersection over all rolls.

    Parameters
    ----------
    references : (m, size) ndarray of uint8
        Templates from `pack`.
    probes : (n, size) ndarray of uint8
        Likewise. A pair scores the same either way round.

    Returns
    -------
    scores : (m, n) ndarray of float32
        In counts for each bin. Higher is more alike.
    """
    table = chain_table(STRIPS, 2 * ROLLS + 1, 2 * SLIDES + 1)
    path = np.zeros((STRIPS, 2), np.int64)
    return _score_all(references, probes, table, path)


@njit(cache=True, nogil=True, error_model="numpy")
def _score_all(references: np.ndarray, probes: np.ndarray, table: np.ndarray, path: np.ndarray) -> np.ndarray:
    scores = np.empty((len(references), len(probes)), np.float32)
    for first in range(0, len(probes), CACHED_PROBES):
        stop = min(first + CACHED_PROBES, len(probes))
        for i in range(len(references)):
            for j in range(first, stop):
                a, b = in_order(references[i], probes[j])
                scores[i, j] = _score_pair(a, b, table, path)
    return scores


@njit(inline="always")
def _score_pair(a: np.ndarray, b: np.ndarray, table: np.ndarray, path: np.ndarray) -> float:
    scale = np.float32(1 / (STRIPS * LENGTH * LEVELS))
    rolls = 2 * ROLLS + 1
    for s in range(STRIPS):
        here = _strip_start(2 * s, ROLLS)
        for x in range(2 * SLIDES + 1):
            column = 2 * s + x - SLIDES
            inside = 0 <= column < COLUMNS - 1  # the last column's blocks wrap round
            total = 0
            for y in range(rolls):
                there = _strip_start(column, y)
                shared = intersection(a, here, b, there, LENGTH) if inside else 0
                table[s, y + 1, x + 1] = shared
                total += shared
            chance = np.float32(total / rolls)
            for y in range(rolls):
                gain = table[s, y + 1, x + 1] - chance
                table[s, y + 1, x + 1] = gain * scale
    return best_chain(table, np.float32(STEP_COST), path)


@njit(inline="always")
def _strip_start(column: int, y: int) -> int:
    """Where in a template a column's strip starts, when it is rolled by `y - ROLLS` blocks."""
    run = 2 * column + y % 2
    return (run * HEIGHT + y // 2) * BINS
