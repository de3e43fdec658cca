"""Upright RootSIFT keypoints."""

from collections.abc import Sequence

import cv2
import numpy as np

# Tuned with the default pipeline (docs/benchmarks.md).
BLUR_ALONG = 1  # sigma, in columns
SQUEEZE = 0.65  # veins run along the finger, so shortening it turns more of them into corners
SIZE = 4  # one scale for all descriptors, since the finger has one size
RIM = 3  # pixels inside the outline where no keypoint may lie
# Veins are faint, thin and long, and OpenCV's defaults (0.04, 10 and 1.6) reject nearly all of them.
MIN_CONTRAST = 0.005
MAX_EDGE_RATIO = 15
BASE_SIGMA = 1.1

NORM = 512  # of a descriptor, as in OpenCV, so that its entries fit in bytes


def sift(image: np.ndarray, mask: np.ndarray, limit: int = 80) -> tuple[np.ndarray, np.ndarray]:
    """Find the strongest SIFT keypoints [1]_, and describe them by RootSIFT [2]_.

    All descriptors are upright and of one scale, since a normalised finger has one pose and size.

    Parameters
    ----------
    image : (rows, columns) ndarray
        A horizontal finger in [0, 1], about 64 rows high.
    mask : (rows, columns) ndarray of bool
        True on the finger. Keypoints keep 3 pixels clear of its outline.
    limit : int, optional
        The most keypoints to return. There may be fewer, or none.

    Returns
    -------
    points : (n, 2) ndarray of int
        Each keypoint's row and column, sorted by column.
    descriptors : (n, 128) ndarray of uint8
        Each keypoint's descriptor, with a Euclidean norm of about 512.

    References
    ----------
    .. [1] D. G. Lowe, "Distinctive image features from scale-invariant keypoints", International Journal
           of Computer Vision 60(2), 91-110, 2004. doi:10.1023/B:VISI.0000029664.99615.94
    .. [2] R. Arandjelović and A. Zisserman, "Three things everyone should know to improve object
           retrieval", IEEE Conference on Computer Vision and Pattern Recognition, 2911-2918, 2012.
    """
    rows, columns = image.shape
    width = round(columns * SQUEEZE)
    smooth = cv2.GaussianBlur(np.asarray(image, np.float32), (0, 1), BLUR_ALONG)
    squeezed = cv2.resize(smooth, (width, rows), interpolation=cv2.INTER_AREA)
    grey = np.clip(squeezed * 255, 0, 255).astype(np.uint8)

    side = 2 * RIM + 1
    inner = cv2.erode(mask.astype(np.uint8), np.ones((side, side)), borderValue=(0,))
    inner = cv2.resize(inner, (width, rows), interpolation=cv2.INTER_NEAREST)

    detector = cv2.SIFT.create(contrastThreshold=MIN_CONTRAST, edgeThreshold=MAX_EDGE_RATIO, sigma=BASE_SIGMA)
    places = _strongest_places(detector.detect(grey, inner), limit)
    if not places:
        return np.empty((0, 2), int), np.empty((0, 128), np.uint8)
    upright = [cv2.KeyPoint(column, row, SIZE, 0) for column, row in places]
    _, descriptors = detector.compute(grey, upright)

    stretch = columns / width
    points = [(row, round(column * stretch)) for column, row in places]
    return np.array(points), _root_sift(descriptors)


def _strongest_places(keypoints: Sequence[cv2.KeyPoint], limit: int) -> list[tuple[int, int]]:
    """Up to `limit` distinct (column, row) pixels, sorted. The detector repeats one for each orientation."""
    ranked = sorted(keypoints, key=lambda k: (-k.response, k.pt))
    pixels = [(round(k.pt[0]), round(k.pt[1])) for k in ranked]
    distinct = list(dict.fromkeys(pixels))
    return sorted(distinct[:limit])


def _root_sift(descriptors: np.ndarray) -> np.ndarray:
    totals = descriptors.sum(axis=1, keepdims=True)
    roots = np.sqrt(descriptors / np.maximum(totals, 1))
    levels = np.rint(NORM * roots)
    return np.minimum(levels, 255).astype(np.uint8)
