"""Gaussian derivatives, which both curvature methods are built on."""

import cv2
import numpy as np

TRUNCATE = 4  # sigmas; the bell has fallen to 0.03% of its peak there


def derivative(image: np.ndarray, sigma: float, order: tuple[int, int]) -> np.ndarray:
    """The smoothed image's derivative of the given order (0-2) along (rows, columns), as float32."""
    radius = int(np.ceil(TRUNCATE * sigma))
    t = np.arange(-radius, radius + 1) / sigma
    area = sigma * np.sqrt(2 * np.pi)
    bell = np.exp(-(t**2) / 2) / area
    first = t / sigma * bell  # mirrored, because OpenCV correlates
    second = (t**2 - 1) / sigma**2 * bell
    kernels = (bell, first, second)
    down, right = order
    image = np.asarray(image, np.float32)
    return cv2.sepFilter2D(image, cv2.CV_32F, kernels[right], kernels[down], borderType=cv2.BORDER_REPLICATE)
