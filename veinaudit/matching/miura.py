"""The Miura score of vein maps, exactly, for 256 probes at a time."""

import numpy as np
from numba import njit
from numba.cpython.unsafe.numbers import trailing_zeros

from .bitslice import DIGITS, FAN_IN, LANES, WORDS, add_runs, narrow_lead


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
    return slide(crops, probes)


def slide(crops: np.ndarray, probes: np.ndarray) -> np.ndarray:
    """Miura scores of references that are already cropped."""
    crops, probes = np.ascontiguousarray(crops).view(np.uint8), np.ascontiguousarray(probes).view(np.uint8)
    scores = np.empty((len(crops), len(probes)))
    for first in range(0, len(probes), LANES):
        block = probes[first : first + LANES]
        overlap, shift = best_overlaps(crops, block)
        veins = crops.sum(axis=(1, 2))[:, None] + _window_sums(block, *crops.shape[1:], shift)
        scores[:, first : first + LANES] = overlap / np.maximum(veins, 1)
    return scores


def best_overlaps(crops, block):
    return _best_overlaps(crops, _transpose(block.reshape(len(block), -1)), *block.shape)


@njit(cache=True, nogil=True)
def _transpose(block: np.ndarray) -> np.ndarray:
    """(probes, pixels) to a vector for each pixel, followed by as many zero vectors as a row needs."""
    probes, pixels = block.shape
    sliced = np.zeros((2 * pixels, LANES // 8), np.uint8)
    eight = np.empty(pixels, np.uint8)
    for first in range(0, probes, 8):
        eight[:] = 0
        for k in range(min(8, probes - first)):
            probe, bit = block[first + k], np.uint8(1 << k)
            for p in range(pixels):
                eight[p] |= bit if probe[p] else np.uint8(0)
        for p in range(pixels):
            sliced[p, first // 8] = eight[p]
    return sliced.reshape(-1).view(np.uint64)


@njit(cache=True, nogil=True)
def _best_overlaps(crops, sliced, probes, rows, columns):
    count, height, width = crops.shape
    across = columns - width + 1
    words = across * WORDS
    overlap = np.zeros((count, probes), np.int32)
    shift = np.zeros((count, LANES), np.int32)
    starts = np.empty(height * width + FAN_IN, np.int64)
    levels = 8
    planes = np.empty((levels * DIGITS, words), np.uint64)
    carries = np.zeros((levels * FAN_IN, words), np.uint64)
    spill = np.arange(levels * FAN_IN) * words
    held = np.zeros(levels, np.int64)
    lead = np.empty(words + WORDS, np.uint64)
    best = np.empty((levels * DIGITS, WORDS), np.uint64)
    for i in range(count):
        veins = 0
        for r in range(height):
            for c in range(width):
                starts[veins] = (r * columns + c) * WORDS
                veins += crops[i, r, c] != 0
        starts[veins : veins + FAN_IN] = rows * columns * WORDS
        digits = 0
        while veins >> digits:
            digits += 1
        top = (digits - 1) // DIGITS
        best[:] = 0
        for down in range(rows - height + 1):
            source = sliced[down * columns * WORDS :]
            planes[: (top + 1) * DIGITS] = 0
            held[:] = 0
            for first in range(0, veins, FAN_IN):
                add_runs(source, starts[first:], planes, carries[held[0] :])
                held[0] += 2
                level = 0
                while level < top and (held[level] == FAN_IN or first + FAN_IN >= veins):
                    carries[level * FAN_IN + held[level] : (level + 1) * FAN_IN] = 0
                    held[level] = 0
                    level += 1
                    add_runs(carries, spill[(level - 1) * FAN_IN :], planes[level * DIGITS :], carries[level * FAN_IN + held[level] :])
                    held[level] += 2
                held[top] = 0
            _keep_peaks(planes[:digits], lead, best, shift[i], down * across)
        for p in range(probes):
            for d in range(digits):
                overlap[i, p] |= np.int32((best[d, p // 64] >> np.uint64(p % 64)) & np.uint64(1)) << d
    return overlap, shift[:, :probes]


@njit(cache=True, nogil=True)
def _keep_peaks(planes, lead, best, shift, first_shift):
    lead[:] = ~np.uint64(0)
    unbeaten = lead[-WORDS:]
    for d in range(len(planes) - 1, -1, -1):
        narrow_lead(planes[d], lead, best[d], unbeaten)
    for w in range(WORDS):
        beaten, k = ~unbeaten[w], 0
        while beaten:
            hit = lead[k * WORDS + w] & beaten
            beaten &= ~hit
            while hit:
                shift[w * 64 + trailing_zeros(hit)] = first_shift + k
                hit &= hit - np.uint64(1)
            k += 1


@njit(cache=True, nogil=True)
def _window_sums(block, height, width, shift):
    probes, rows, columns = block.shape
    across = columns - width + 1
    sums = np.empty(shift.shape, np.int32)
    integral = np.zeros((rows + 1, columns + 1), np.int32)
    for p in range(probes):
        for r in range(rows):
            total = 0
            for c in range(columns):
                total += block[p, r, c] != 0
                integral[r + 1, c + 1] = integral[r, c + 1] + total
        for i in range(len(shift)):
            r, c = divmod(shift[i, p], across)
            sums[i, p] = integral[r + height, c + width] - integral[r, c + width] - integral[r + height, c] + integral[r, c]
    return sums
