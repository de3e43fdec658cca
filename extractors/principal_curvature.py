"""Principal curvature: veins are where the unit gradient field diverges."""

import cv2
import numpy as np

from .gaussian import derivative

DAMPING = 0.3  # of the median gradient; tuned with the default pipeline (docs/benchmarks.md)
SPECK_PIXELS = 20  # with a cut-off, smaller patches of vein are taken for noise


def principal_curvature(
    image: np.ndarray,
    mask: np.ndarray,
    sigma: float = 2.0,
    *,
    cutoff: float | None = None,
    share: float = 0.22,
) -> np.ndarray:
    """Find veins by the principal curvature of the normalised gradient field.

    By default weak gradients are damped, and a fixed share of the finger is vein. With `cutoff`, the
    published variant [1]_ runs: weak gradients are dropped, Otsu's threshold splits the curvature into
    two classes, and specks are removed.

    Parameters
    ----------
    image : (rows, columns) ndarray
        A finger with dark veins, on any grey scale.
    mask : (rows, columns) ndarray of bool
        True on the finger.
    sigma : float, optional
        Width of the Gaussian derivatives, in pixels.
    cutoff : float, optional
        Gradients under this fraction of the largest are dropped.
    share : float, optional
        The most curved fraction of the mask, which is taken for vein. Not used with `cutoff`.

    Returns
    -------
    veins : (rows, columns) ndarray of bool
        True on veins.

    References
    ----------
    .. [1] J. H. Choi, W. Song, T. Kim, S. R. Lee and H. C. Kim, "Finger vein extraction using gradient
           normalization and principal curvature", Proc. SPIE 7251, 725111, 2009. doi:10.1117/12.810458
    """
    inside = np.asarray(mask, bool)
    if not inside.any():
        return inside.copy()
    down = derivative(image, sigma, (1, 0))
    right = derivative(image, sigma, (0, 1))
    length = cv2.magnitude(down, right)
    if cutoff is None:
        length += DAMPING * np.median(length[inside])
    else:
        length[length < cutoff * length.max()] = 0
    length[length == 0] = np.inf  # so that the normalised gradient is 0 there
    curvature = _larger_eigenvalue(down / length, right / length)

    if cutoff is None:
        threshold = np.quantile(curvature[inside], 1 - share)
        return inside & (curvature > threshold)
    levels = np.clip(curvature * 255, 0, 255).astype(np.uint8)
    otsu, _ = cv2.threshold(levels[inside], 0, 1, cv2.THRESH_OTSU)
    return _remove_specks(inside & (levels > otsu))


def _larger_eigenvalue(down: np.ndarray, right: np.ndarray) -> np.ndarray:
    """Of the Hessian that a gradient field implies, with its two mixed derivatives averaged."""
    hrr, hrc = np.gradient(down)
    hcr, hcc = np.gradient(right)
    gap = np.sqrt((hrr - hcc) ** 2 + (hrc + hcr) ** 2)
    return (hrr + hcc + gap) / 2


def _remove_specks(veins: np.ndarray) -> np.ndarray:
    _, labels, stats, _ = cv2.connectedComponentsWithStats(veins.view(np.uint8))
    large = stats[:, cv2.CC_STAT_AREA] >= SPECK_PIXELS
    return veins & large[np.asarray(labels, np.int32)]
