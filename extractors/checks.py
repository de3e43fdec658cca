"""What the extractors ask of their input."""

import numpy as np


def check_shapes(image: np.ndarray, mask: np.ndarray) -> None:
    if np.ndim(image) != 2 or np.shape(image) != np.shape(mask):
        raise ValueError("image and mask must be 2-D and of one shape")
