"""What the finger finder sees of an image, in training and in use."""

import cv2
import numpy as np

SIDE = 80  # any frame is squeezed into this square, so that a quarter turn is a transposition
VERDICTS = ("finger", "standing", "crop", "inverted")  # the network's log-odds, in order
DARK = 0.05  # of the mean; added before the logarithm
DETAIL_SIGMA = 2.5  # pixels; about a vein's width
FAINTEST = 0.004  # the least detail that is scaled up to full strength: one grey level


def thumbnail(image: np.ndarray) -> np.ndarray:
    return cv2.resize(image, (SIDE, SIDE), interpolation=cv2.INTER_AREA)


def channels(small: np.ndarray) -> np.ndarray:
    """A thumbnail's brightness, its logarithm, and its detail. None depends on the exposure."""
    small = np.ascontiguousarray(small) / (small.mean() + np.float32(1e-4))
    brightness = (small - 1) / (small.std() + np.float32(DARK))
    detail = small - cv2.GaussianBlur(small, (0, 0), DETAIL_SIGMA)
    strength = cv2.blur(np.abs(detail), (9, 9)) + FAINTEST
    return np.stack([brightness, np.log(small + DARK), detail / strength / 2])
