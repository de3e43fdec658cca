"""Maximum curvature: vein centres are where the profile across a vein bends most."""

import numpy as np

from extractors.compiling import njit

from .checks import check_shapes
from .gaussian import derivative

DIRECTIONS = ((0, 1), (1, 0), (1, 1), (1, -1))  # of the profiles, as steps down and right
ORDERS = ((1, 0), (0, 1), (2, 0), (0, 2), (1, 1))  # of the derivatives along rows and columns


def maximum_curvature(image: np.ndarray, mask: np.ndarray, sigma: float = 3.0) -> np.ndarray:
    """Find the centre lines of veins by maximum curvature.

    In profiles along four directions, each valley scores its peak curvature times its width [1]_.
    Neighbouring centres are connected, and those above the median positive score are veins.

    Parameters
    ----------
    image : (rows, columns) ndarray
        A finger with dark veins. Curvature depends on the grey scale; the method's reference
        implementation uses [0, 1].
    mask : (rows, columns) ndarray of bool
        True on the finger.
    sigma : float, optional
        Width of the Gaussian derivatives, in pixels.

    Returns
    -------
    veins : (rows, columns) ndarray of bool
        True on the centre lines.

    References
    ----------
    .. [1] N. Miura, A. Nagasaka and T. Miyatake, "Extraction of finger-vein patterns using maximum
           curvature points in image profiles", IEICE Transactions on Information and Systems E90-D,
           1185-1194, 2007.
    """
    check_shapes(image, mask)
    strength = _connect(_centre_scores(image, mask, sigma))
    positive = strength[strength > 0]
    threshold = np.median(positive) if positive.size else 0
    return strength > threshold


def _centre_scores(image: np.ndarray, mask: np.ndarray, sigma: float) -> np.ndarray:
    """The scores of the valleys that are centred on each pixel, summed over the directions."""
    derivatives = tuple(derivative(image, sigma, order) for order in ORDERS)
    inside = np.array(mask, bool, order="C")
    centres, curvature = np.zeros((2, *inside.shape), np.float32)
    for down, right in DIRECTIONS:
        _curvature(derivatives, inside, down, right, curvature)
        _score_valleys(curvature, down, right, centres)
    return centres


@njit(cache=True, nogil=True, error_model="numpy")
def _curvature(derivatives: tuple, mask: np.ndarray, down: int, right: int, out: np.ndarray) -> None:
    """k = f'' / (1 + f'^2)^1.5, for the profile in one direction."""
    fr, fc, frr, fcc, frc = derivatives
    length = np.hypot(down, right)
    u = np.float32(down / length)
    v = np.float32(right / length)
    rows, columns = mask.shape
    for r in range(rows):
        for c in range(columns):
            slope = u * fr[r, c] + v * fc[r, c]
            bend = u * u * frr[r, c]
            bend += (u + u) * v * frc[r, c]  # 2 * u would widen to float64
            bend += v * v * fcc[r, c]
            stretch = np.float32(1) + slope * slope
            inside = np.float32(mask[r, c])  # a factor and not a branch, so that the loop vectorises
            out[r, c] = inside * bend / (stretch * np.sqrt(stretch))


@njit(cache=True, nogil=True)
def _score_valleys(curvature: np.ndarray, down: int, right: int, centres: np.ndarray) -> None:
    """Along one direction, each run of positive curvature adds peak x width at its first peak."""
    rows, columns = curvature.shape
    for row in range(rows):
        for column in range(columns):
            if curvature[row, column] <= 0:
                continue
            r, c = row - down, column - right
            if r >= 0 and 0 <= c < columns and curvature[r, c] > 0:
                continue  # not the start of its run
            r, c = row, column
            peak = curvature[r, c]
            peak_row, peak_column = r, c
            width = 0
            while r < rows and 0 <= c < columns and curvature[r, c] > 0:
                if curvature[r, c] > peak:
                    peak = curvature[r, c]
                    peak_row, peak_column = r, c
                r += down
                c += right
                width += 1
            centres[peak_row, peak_column] += peak * width


def _connect(centres: np.ndarray) -> np.ndarray:
    """Keep what has a centre within two pixels on both sides, in any direction."""
    connected = np.zeros_like(centres)
    inner = connected[2:-2, 2:-2]  # the border has no neighbours to judge by
    rows, columns = inner.shape

    def moved(down: int, right: int) -> np.ndarray:
        return centres[2 + down :, 2 + right :][:rows, :columns]

    for d, r in DIRECTIONS:
        ahead = np.maximum(moved(d, r), moved(2 * d, 2 * r))
        behind = np.maximum(moved(-d, -r), moved(-2 * d, -2 * r))
        np.maximum(inner, np.minimum(ahead, behind), out=inner)
    return connected
