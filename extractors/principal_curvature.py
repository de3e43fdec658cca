"""Principal curvature: veins are where the unit gradient field diverges."""

import cv2
import numpy as np

from .gaussian import derivative

SPECK_PIXELS = 20


def principal_curvature(
    image: np.ndarray,
    mask: np.ndarray,
    sigma: float = 2.0,
    *,
    cutoff: float | None = None,
    share: float = 0.22,
) -> np.ndarray:
    """Veins, as a bool array shaped like `image` (Choi, Song, Kim, Lee and Kim, 2009).

    By default weak gradients are damped, and the most curved `share` of the mask is vein. With
    `cutoff`, the published variant runs: gradients under that fraction of the largest are dropped,
    the threshold splits the response into two classes, and specks are removed.
    """
    inside = np.asarray(mask, bool)
    if not inside.any():
        return inside.copy()
    down, right = derivative(image, sigma, (1, 0)), derivative(image, sigma, (0, 1))
    length = cv2.magnitude(down, right)
    if cutoff is None:
        length += 0.3 * np.median(length[inside])
    else:
        length[length < cutoff * length.max()] = 0
    length[length == 0] = np.inf
    a, b = np.gradient(down / length)
    b_again, c = np.gradient(right / length)
    response = (a + c + np.sqrt((a - c) ** 2 + (b + b_again) ** 2)) / 2  # the larger eigenvalue
    if cutoff is None:
        return inside & (response > np.quantile(response[inside], 1 - share))
    levels = np.clip(response * 255, 0, 255).astype(np.uint8)
    threshold, _ = cv2.threshold(levels[inside], 0, 1, cv2.THRESH_OTSU)
    veins = inside & (levels > threshold)
    _, labels, stats, _ = cv2.connectedComponentsWithStats(veins.view(np.uint8))
    return veins & (stats[:, cv2.CC_STAT_AREA] >= SPECK_PIXELS)[labels]
