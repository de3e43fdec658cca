"""Maximum curvature: vein centres are where the profile across a vein bends most."""

import numpy as np
from numba import njit

from .gaussian import derivative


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
    fr, fc, frr, fcc, frc = (derivative(image, sigma, o) for o in ((1, 0), (0, 1), (2, 0), (0, 2), (1, 1)))
    inside = np.asarray(mask, bool)
    mean = (frr + fcc) / 2
    profiles = (
        (0, 1, fc**2, fcc),
        (1, 0, fr**2, frr),
        (1, 1, (fr + fc) ** 2 / 2, mean + frc),
        (1, -1, (fr - fc) ** 2 / 2, mean - frc),
    )
    centres = np.zeros(inside.shape, np.float32)
    for down, right, slope_squared, bend in profiles:
        stretch = 1 + slope_squared
        _score_valleys(inside * bend / (stretch * np.sqrt(stretch)), down, right, centres)
    return _connect(centres)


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

    for d, r in ((0, 1), (1, 0), (1, 1), (1, -1)):
        ahead = np.maximum(moved(d, r), moved(2 * d, 2 * r))
        behind = np.maximum(moved(-d, -r), moved(-2 * d, -2 * r))
        np.maximum(inner, np.minimum(ahead, behind), out=inner)
    return connected
