"""Uniform local binary patterns, in histograms of overlapping blocks."""

import cv2
import numpy as np

NEIGHBOURS = 6
BLOCK = (4, 16)  # blocks start every half block

_CODES = np.arange(2**NEIGHBOURS)
_TURNED = (_CODES << 1 | _CODES >> NEIGHBOURS - 1) % 2**NEIGHBOURS
UNIFORM = np.flatnonzero(np.bitwise_count(_CODES ^ _TURNED) <= 2)  # the 32 codes with at most two changes


def lbp_codes(image: np.ndarray, radius: tuple[float, float]) -> np.ndarray:
    """Bit k says whether neighbour k, on an ellipse of (rows, columns) `radius`, is the brighter."""
    codes = np.zeros(image.shape, np.uint8)
    for k, angle in enumerate(np.arange(NEIGHBOURS) * 2 * np.pi / NEIGHBOURS):
        move = np.array([[1, 0, radius[1] * np.sin(angle)], [0, 1, radius[0] * np.cos(angle)]])
        neighbour = cv2.warpAffine(image, move, image.shape[::-1], borderMode=cv2.BORDER_REFLECT)
        codes |= (neighbour > image).view(np.uint8) << k
    return codes


def lbp(
    image: np.ndarray, mask: np.ndarray, radius: tuple[float, float] = (3, 6), sigma: float = 1.0
) -> np.ndarray:
    """Counts of each uniform pattern inside `mask` (Ojala, Pietikäinen and Mäenpää, 2002).

    Returns uint8 (rows // 2, columns // 8, 32). Blocks wrap round at the bottom and the right.
    """
    down, across = BLOCK[0] // 2, BLOCK[1] // 2
    rows, columns = image.shape[0] // down, image.shape[1] // across
    codes = lbp_codes(
        cv2.GaussianBlur(np.asarray(image, np.float32), (0, 0), 1.5 * sigma, sigmaY=sigma), radius
    )
    r, c = np.nonzero(mask[: rows * down, : columns * across])
    slots = (r // down * columns + c // across) * len(_CODES) + codes[r, c]
    counts = np.bincount(slots, minlength=rows * columns * len(_CODES)).reshape(rows, columns, -1)[
        ..., UNIFORM
    ]
    counts = counts.astype(np.uint8)
    counts += np.roll(counts, -1, axis=0)
    return counts + np.roll(counts, -1, axis=1)
