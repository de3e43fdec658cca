"""The wide line detector: on a vein, few nearby pixels are as dark as the centre."""

import numpy as np


def wide_line(
    image: np.ndarray, mask: np.ndarray, radius: int = 5, threshold: float = 1 / 255, max_count: int = 41
) -> np.ndarray:
    """Veins, as a bool array shaped like `image` (Huang, Dai, Li, Tang and Li, 2010).

    A pixel is vein if at most `max_count` pixels of the disc around it, itself included, are no more
    than `threshold` brighter. `threshold` is in the units of `image`; the default is one 8-bit level
    of an image in [0, 1]. A disc of radius 5 has 81 pixels.
    """
    if np.ndim(image) != 2 or np.shape(image) != np.shape(mask):
        raise ValueError("image and mask must be 2-D and of one shape")
    image = np.asarray(image, np.float32)
    rows, columns = image.shape
    padded = np.pad(image, radius, mode="edge")
    # Grey levels often differ by exactly the threshold, and rounding must not decide those.
    limit = image + np.float32(threshold + 1e-6 * np.abs(image).max())
    count = np.zeros(image.shape, np.int32)
    down, right = np.ogrid[-radius : radius + 1, -radius : radius + 1]
    for row, column in np.argwhere(down**2 + right**2 <= radius**2):
        count += padded[row : row + rows, column : column + columns] <= limit
    return (count <= max_count) & np.asarray(mask, bool)
