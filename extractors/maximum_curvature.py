"""Maximum curvature: vein centres are where the profile across a vein bends most."""

import numpy as np
from numba import njit

from .gaussian import derivative

DIRECTIONS = ((0, 1), (1, 0), (1, 1), (1, -1))


def maximum_curvature(image: np.ndarray, mask: np.ndarray, sigma: float = 3.0) -> np.ndarray:
    """Vein centre lines, as a bool array shaped like `image` (Miura, Nagasaka and Miyatake, 2007).

    `image` is (rows, columns) with dark veins. Curvature depends on the grey scale; the method's
    reference implementation uses [0, 1]. `mask` is true on the finger.
    """
    strength = centre_strength(image, mask, sigma)
    positive = strength[strength > 0]
    return strength > (np.median(positive) if positive.size else 0)


def centre_strength(image: np.ndarray, mask: np.ndarray, sigma: float) -> np.ndarray:
    """The connected centre scores that `maximum_curvature` thresholds."""
    if np.ndim(image) != 2 or np.shape(image) != np.shape(mask):
        raise ValueError("image and mask must be 2-D and of one shape")
    derivatives = tuple(derivative(image, sigma, order) for order in ((1, 0), (0, 1), (2, 0), (0, 2), (1, 1)))
    inside = np.array(mask, bool, order="C")
    centres, curvature = np.zeros((2, *inside.shape), np.float32)
    for down, right in DIRECTIONS:
        _curvature(derivatives, inside, down, right, curvature)
        _score_valleys(curvature, down, right, centres)
    return _connect(centres)


@njit(cache=True, nogil=True, error_model="numpy")
def _curvature(derivatives: tuple, mask: np.ndarray, down: int, right: int, out: np.ndarray) -> None:
    """k = f'' / (1 + f'^2)^1.5, for the profile in one direction."""
    fr, fc, frr, fcc, frc = derivatives
    u, v = np.float32(down / np.hypot(down, right)), np.float32(right / np.hypot(down, right))
    for r in range(mask.shape[0]):
        for c in range(mask.shape[1]):
            slope = u * fr[r, c] + v * fc[r, c]
            bend = u * u * frr[r, c] + (u + u) * v * frc[r, c] + v * v * fcc[r, c]
            stretch = np.float32(1) + slope * slope
            out[r, c] = np.float32(mask[r, c]) * bend / (stretch * np.sqrt(stretch))


@njit(cache=True, nogil=True)
def _score_valleys(curvature: np.ndarray, down: int, right: int, centres: np.ndarray) -> None:
    """Along one direction, each run of positive curvature adds peak x length at its first peak."""
    rows, columns = curvature.shape
    for row in range(rows):
        for column in range(columns):
            if curvature[row, column] <= 0:
                continue
            if row >= down and 0 <= column - right < columns and curvature[row - down, column - right] > 0:
                continue  # not the start of its run
            r, c, length = row, column, 0
            peak, peak_row, peak_column = curvature[r, c], r, c
            while r < rows and 0 <= c < columns and curvature[r, c] > 0:
                if curvature[r, c] > peak:
                    peak, peak_row, peak_column = curvature[r, c], r, c
                r, c, length = r + down, c + right, length + 1
            centres[peak_row, peak_column] += peak * length


def _connect(centres: np.ndarray) -> np.ndarray:
    """Keep what has a centre within two pixels on both sides, in any direction."""
    connected = np.zeros_like(centres)
    inner = connected[2:-2, 2:-2]  # the border has no neighbours to judge by

    def moved(down: int, right: int) -> np.ndarray:
        return centres[2 + down :, 2 + right :][: inner.shape[0], : inner.shape[1]]

    for d, r in DIRECTIONS:
        ahead = np.maximum(moved(d, r), moved(2 * d, 2 * r))
        behind = np.maximum(moved(-d, -r), moved(-2 * d, -2 * r))
        np.maximum(inner, np.minimum(ahead, behind), out=inner)
    return connected
