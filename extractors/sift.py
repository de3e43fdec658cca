"""Upright RootSIFT keypoints."""

import cv2
import numpy as np

SQUEEZE = 0.65  # veins run along the finger, so shortening it turns more of them into corners
SIZE = 4  # one scale for all descriptors, since the finger has one size
RIM = 3  # pixels inside the outline where no keypoint may lie


def sift(image: np.ndarray, mask: np.ndarray, limit: int = 80) -> tuple[np.ndarray, np.ndarray]:
    """The strongest keypoints (Lowe, 2004; Arandjelović and Zisserman, 2012). There may be none.

    `image` is a horizontal finger in [0, 1], about 64 rows high. Returns (n, 2) rows and columns,
    sorted by column, and (n, 128) uint8 descriptors of length about 512.
    """
    rows, columns = image.shape
    width = round(columns * SQUEEZE)
    smooth = cv2.GaussianBlur(np.asarray(image, np.float32), (0, 1), 1)
    grey = np.clip(cv2.resize(smooth, (width, rows), interpolation=cv2.INTER_AREA) * 255, 0, 255).astype(
        np.uint8
    )
    away_from_outline = cv2.erode(mask.astype(np.uint8), np.ones((2 * RIM + 1,) * 2), borderValue=(0,))
    # Veins are faint, thin and long, and the default thresholds reject nearly all of them.
    detector = cv2.SIFT.create(contrastThreshold=0.005, edgeThreshold=15, sigma=1.1)
    found = detector.detect(
        grey, cv2.resize(away_from_outline, (width, rows), interpolation=cv2.INTER_NEAREST)
    )
    # The detector repeats a place for each of its orientations.
    strongest = sorted(found, key=lambda keypoint: (-keypoint.response, keypoint.pt))
    places = sorted(list(dict.fromkeys((round(k.pt[0]), round(k.pt[1])) for k in strongest))[:limit])
    if not places:
        return np.empty((0, 2), int), np.empty((0, 128), np.uint8)
    _, descriptors = detector.compute(grey, [cv2.KeyPoint(column, row, SIZE, 0) for column, row in places])
    root = np.sqrt(descriptors / np.maximum(descriptors.sum(axis=1, keepdims=True), 1))
    points = np.rint(np.array(places)[:, ::-1] * (1, columns / width)).astype(int)
    return points, np.minimum(np.rint(512 * root), 255).astype(np.uint8)
