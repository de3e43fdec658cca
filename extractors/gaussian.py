"""Gaussian derivatives, which both curvature methods are built on."""

import cv2
import numpy as np


def derivative(image: np.ndarray, sigma: float, order: tuple[int, int]) -> np.ndarray:
    """The smoothed image's derivative of the given order (0-2) along (rows, columns), as float32."""
    radius = int(np.ceil(4 * sigma))
    t = np.arange(-radius, radius + 1) / sigma
    bell = np.exp(-(t**2) / 2) / (sigma * np.sqrt(2 * np.pi))
    # OpenCV correlates, so the odd kernel is the derivative's mirror image.
    kernels = (bell, t / sigma * bell, (t**2 - 1) / sigma**2 * bell)
    return cv2.sepFilter2D(
        np.asarray(image, np.float32),
        cv2.CV_32F,
        kernels[order[1]],
        kernels[order[0]],
        borderType=cv2.BORDER_REPLICATE,
    )
