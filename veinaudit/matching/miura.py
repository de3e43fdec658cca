"""The Miura score of vein maps, exactly, for 256 probes at a time.

The probes are transposed so that a pixel is one vector, with a bit for each probe. At one vertical
shift, each vein pixel of a reference then picks a run of vectors that covers all horizontal shifts,
and the sum of those runs is every probe's overlap at every one of them.
"""

import numpy as np
from joblib import Parallel, delayed, effective_n_jobs
from numba import njit
from numba.cpython.unsafe.numbers import trailing_zeros

from .bitslice import DIGITS, FAN_IN, LANES, WORDS, add_runs, narrow_lead

LEVELS = 8  # of DIGITS planes each: counts up to 2**32
ONE = np.uint64(1)


def miura_scores(
    references: np.ndarray, probes: np.ndarray, max_shift: tuple[int, int], jobs: int = 1
) -> np.ndarray:
    """Score bool vein maps, each (n, rows, columns), into a (references, probes) array in [0, 0.5].

    A reference is cropped by `max_shift` (rows, columns) on every side and slid over the probe. At
    the first shift with the largest overlap, the score is that overlap over the sum of the vein
    pixels in the crop and in the probe's window (Miura, Nagasaka and Miyatake, 2004).
    """
    references, probes = np.asarray(references), np.asarray(probes)
    if references.dtype != bool or probes.dtype != bool:
        raise ValueError("vein maps must be bool arrays")
    if references.ndim != 3 or references.shape[1:] != probes.shape[1:]:
        raise ValueError("vein maps must be (n, rows, columns) arrays with the same rows and columns")
    (rows, columns), (down, right) = probes.shape[1:], max_shift
    if not (0 <= 2 * down < rows and 0 <= 2 * right < columns):
        raise ValueError(f"max_shift {max_shift} leaves nothing of a {rows} x {columns} vein map")
    crops = references[:, down : rows - down, right : columns - right]
    scores = np.empty((len(crops), len(probes)))

    def fill(some: slice, block: slice) -> None:
        scores[some, block] = _score_block(
            np.ascontiguousarray(crops[some]), np.ascontiguousarray(probes[block])
        )

    parallel = Parallel(jobs, backend="threading")
    share = max(1, -(-len(crops) // effective_n_jobs(jobs)))
    parallel(
        delayed(fill)(slice(i, i + share), slice(j, j + LANES))
        for i in range(0, len(crops), share)
        for j in range(0, len(probes), LANES)
    )
    return scores


def _score_block(crops: np.ndarray, block: np.ndarray) -> np.ndarray:
    (_, height, width), (probes, rows, columns) = crops.shape, block.shape
    sliced = _transpose(block.reshape(probes, -1).view(np.uint8))
    overlap, shift = np.zeros((2, len(crops), LANES), np.int64)
    veins = np.empty(len(crops), np.int64)
    _best_overlaps(crops, sliced, rows, columns, veins, overlap, shift)
    seen = _window_sums(block.view(np.uint8), height, width, shift)
    return overlap[:, :probes] / np.maximum(veins[:, None] + seen, 1)


@njit(cache=True, nogil=True)
def _transpose(block: np.ndarray) -> np.ndarray:
    """(probes, pixels) to a vector for each pixel, then as many zero vectors, which pad the last sum."""
    probes, pixels = block.shape
    sliced = np.zeros((2 * pixels, LANES // 8), np.uint8)
    for first in range(0, probes, 8):
        eight = np.zeros(pixels, np.uint8)
        for k in range(min(8, probes - first)):
            probe, bit = block[first + k], np.uint8(1 << k)
            for p in range(pixels):
                eight[p] |= bit if probe[p] else np.uint8(0)
        for p in range(pixels):
            sliced[p, first // 8] = eight[p]
    return sliced.reshape(-1).view(np.uint64)


@njit(cache=True, nogil=True)
def _best_overlaps(
    crops: np.ndarray,
    sliced: np.ndarray,
    rows: int,
    columns: int,
    veins: np.ndarray,
    overlap: np.ndarray,
    shift: np.ndarray,
) -> None:
    """Fill in each crop's vein count, and its largest overlap and first such shift with each probe."""
    height, width = crops.shape[1:]
    across = columns - width + 1
    starts = np.empty(height * width + FAN_IN, np.int64)
    planes = np.zeros((LEVELS * DIGITS, across * WORDS), np.uint64)
    carries = np.zeros((LEVELS * FAN_IN + 1, across * WORDS), np.uint64)  # the last run stays zero
    for i in range(len(crops)):
        count = 0
        for r in range(height):
            for c in range(width):
                starts[count] = (r * columns + c) * WORDS
                count += crops[i, r, c]
        starts[count : count + FAN_IN] = rows * columns * WORDS
        veins[i] = count
        best = np.zeros((LEVELS * DIGITS, WORDS), np.uint64)
        digits = 0
        for down in range(rows - height + 1):
            digits = max(digits, _add_all(sliced[down * columns * WORDS :], starts, count, planes, carries))
            _keep_peaks(planes[:digits], best, shift[i], down * across)
        for d in range(digits):
            for p in range(LANES):
                overlap[i, p] += np.int64(best[d, p // 64] >> np.uint64(p % 64) & ONE) << d


@njit(cache=True, nogil=True)
def _add_all(
    source: np.ndarray, starts: np.ndarray, count: int, planes: np.ndarray, carries: np.ndarray
) -> int:
    """Sum `count` runs into zeroed `planes`, and return how many planes that may have touched.

    Each level gathers the carries of the one below, and adds them once it has FAN_IN or at the end.
    """
    words, top = planes.shape[1], 0
    held, spill = np.zeros(LEVELS, np.int64), np.empty(FAN_IN, np.int64)
    for first in range(0, count, FAN_IN):
        add_runs(source, starts[first:], planes, carries[held[0] :])
        held[0] += 2
        level, last = 0, first + FAN_IN >= count
        while held[level] == FAN_IN or (last and (level < top or held[level])):
            for k in range(FAN_IN):
                spill[k] = (level * FAN_IN + k if k < held[level] else LEVELS * FAN_IN) * words
            pending, held[level] = held[level], 0
            level += 1
            if pending:
                top = max(top, level)
                out = carries[level * FAN_IN + held[level] :]
                add_runs(carries, spill, planes[level * DIGITS :], out)
                carried = np.uint64(0)
                for k in range(words):
                    carried |= out[0, k] | out[1, k]
                held[level] += 2 * (
                    carried != 0
                )  # overlaps are far below the vein count, so this often ends here
    return (top + 1) * DIGITS


@njit(cache=True, nogil=True)
def _keep_peaks(planes: np.ndarray, best: np.ndarray, shift: np.ndarray, first_shift: int) -> None:
    """Where a count in `planes` beats `best`, keep it and its first shift. Leaves `planes` zeroed."""
    lead = np.full(planes.shape[1] + WORDS, ~np.uint64(0))
    unbeaten = lead[-WORDS:]
    for d in range(len(planes) - 1, -1, -1):
        narrow_lead(planes[d], lead, best[d], unbeaten)
        for k in range(planes.shape[1]):
            planes[d, k] = 0
    for w in range(WORDS):
        beaten, k = ~unbeaten[w], 0
        while beaten:
            hit = lead[k * WORDS + w] & beaten
            beaten &= ~hit
            while hit:
                shift[w * 64 + trailing_zeros(hit)] = first_shift + k
                hit &= hit - ONE
            k += 1


@njit(cache=True, nogil=True)
def _window_sums(block: np.ndarray, height: int, width: int, shift: np.ndarray) -> np.ndarray:
    """The vein pixels of each probe under each crop at its shift, from an integral image."""
    probes, rows, columns = block.shape
    sums = np.empty((len(shift), probes), np.int32)
    integral = np.zeros((rows + 1, columns + 1), np.int32)
    for p in range(probes):
        for r in range(rows):
            total = 0
            for c in range(columns):
                total += block[p, r, c] != 0
                integral[r + 1, c + 1] = integral[r, c + 1] + total
        for i in range(len(shift)):
            r, c = divmod(shift[i, p], columns - width + 1)
            sums[i, p] = (
                integral[r + height, c + width]
                - integral[r, c + width]
                - integral[r + height, c]
                + integral[r, c]
            )
    return sums
