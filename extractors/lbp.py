"""Uniform local binary patterns, in histograms of overlapping blocks."""

import cv2
import numpy as np

# Tuned with the default pipeline (docs/benchmarks.md).
NEIGHBOURS = 6
CELL = (2, 8)  # rows and columns; a block is 2 x 2 cells, and one starts at every cell
BLUR_ALONG = 1.5  # times the blur across the finger, since veins mostly run along it

_CODES = np.arange(2**NEIGHBOURS)
_TURNED = (_CODES << 1 | _CODES >> (NEIGHBOURS - 1)) % len(_CODES)
_CHANGES = np.bitwise_count(_CODES ^ _TURNED)  # between 0 and 1, once round the circle
UNIFORM = np.flatnonzero(_CHANGES <= 2)


def lbp(
    image: np.ndarray, mask: np.ndarray, radius: tuple[float, float] = (3, 6), sigma: float = 1.0
) -> np.ndarray:
    """Count the uniform local binary patterns in overlapping blocks.

    A pattern compares a pixel with 6 neighbours, and 32 of the 64 patterns are uniform [1]_.
    Blocks are 4 x 16 pixels, start every half block, and wrap round at the bottom and the right.

    Parameters
    ----------
    image : (rows, columns) ndarray
        A horizontal finger, on any grey scale.
    mask : (rows, columns) ndarray of bool
        True on the finger. Only these pixels are counted.
    radius : (float, float), optional
        Half-axes of the ellipse that the neighbours lie on, in rows and columns.
    sigma : float, optional
        Gaussian blur across the finger, in pixels. Along it, the blur is 1.5 times as wide.

    Returns
    -------
    histograms : (rows // 2, columns // 8, 32) ndarray of uint8
        Each block's count of each uniform pattern.

    References
    ----------
    .. [1] T. Ojala, M. Pietikäinen and T. Mäenpää, "Multiresolution gray-scale and rotation invariant
           texture classification with local binary patterns", IEEE Transactions on Pattern Analysis and
           Machine Intelligence 24(7), 971-987, 2002. doi:10.1109/TPAMI.2002.1017623
    """
    image = np.asarray(image, np.float32)
    smooth = cv2.GaussianBlur(image, (0, 0), BLUR_ALONG * sigma, sigmaY=sigma)
    cells = _cell_histograms(lbp_codes(smooth, radius), mask)
    uniform = cells[..., UNIFORM].astype(np.uint8)
    with_below = uniform + np.roll(uniform, -1, axis=0)
    return with_below + np.roll(with_below, -1, axis=1)


def lbp_codes(image: np.ndarray, radius: tuple[float, float]) -> np.ndarray:
    """Bit k says whether neighbour k, on an ellipse of (rows, columns) `radius`, is the brighter."""
    rows, columns = image.shape
    codes = np.zeros(image.shape, np.uint8)
    for k in range(NEIGHBOURS):
        angle = k * 2 * np.pi / NEIGHBOURS
        down = radius[0] * np.cos(angle)
        right = radius[1] * np.sin(angle)
        shift = np.array([[1, 0, right], [0, 1, down]])
        neighbour = cv2.warpAffine(image, shift, (columns, rows), borderMode=cv2.BORDER_REFLECT)
        brighter = neighbour > image
        codes |= brighter.view(np.uint8) << k
    return codes


def _cell_histograms(codes: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """How often each code occurs inside the mask, for each whole cell."""
    height, width = CELL
    rows = codes.shape[0] // height
    columns = codes.shape[1] // width
    r, c = np.nonzero(mask[: rows * height, : columns * width])
    cell = r // height * columns + c // width
    slot = cell * len(_CODES) + codes[r, c]
    counts = np.bincount(slot, minlength=rows * columns * len(_CODES))
    return counts.reshape(rows, columns, -1)
