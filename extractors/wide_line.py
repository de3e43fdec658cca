"""The wide line detector: on a vein, few nearby pixels are as dark as the centre."""

import numpy as np

from .checks import check_shapes

ROUNDING = 1e-6  # of the largest grey level: a few float32 rounding errors


def wide_line(
    image: np.ndarray, mask: np.ndarray, radius: int = 5, threshold: float = 1 / 255, max_count: int = 41
) -> np.ndarray:
    """Find veins with the wide line detector.

    A pixel is vein if few pixels of the disc around it are about as dark as it is, or darker [1]_.

    Parameters
    ----------
    image : (rows, columns) ndarray
        A finger with dark veins.
    mask : (rows, columns) ndarray of bool
        True on the finger.
    radius : int, optional
        Radius of the disc, in pixels. A disc of radius 5 has 81 pixels.
    threshold : float, optional
        How much brighter than the centre a pixel may be and still count as dark, in the units of
        `image`. The default is one 8-bit level of an image in [0, 1].
    max_count : int, optional
        The most dark pixels that the disc of a vein pixel may have, its centre included.

    Returns
    -------
    veins : (rows, columns) ndarray of bool
        True on veins.

    References
    ----------
    .. [1] B. Huang, Y. Dai, R. Li, D. Tang and W. Li, "Finger-vein authentication based on wide line
           detector and pattern normalization", 20th International Conference on Pattern Recognition,
           2010. doi:10.1109/ICPR.2010.316
    """
    check_shapes(image, mask)
    image = np.asarray(image, np.float32)
    rows, columns = image.shape
    # Grey levels often differ by exactly the threshold, and rounding must not decide those.
    slack = ROUNDING * np.abs(image).max()
    limit = image + np.float32(threshold + slack)

    offsets = np.arange(-radius, radius + 1)
    disc = offsets[:, None] ** 2 + offsets**2 <= radius**2
    padded = np.pad(image, radius, mode="edge")
    count = np.zeros(image.shape, np.int32)
    for row, column in np.argwhere(disc):
        neighbour = padded[row : row + rows, column : column + columns]
        count += neighbour <= limit
    return (count <= max_count) & np.asarray(mask, bool)
