"""Drawing with OpenCV. These are pictures of real fingers, for the user's eyes only."""

from pathlib import Path

import cv2
import numpy as np

from veinaudit.preprocess.outline import Outline
from veinaudit.runs.files import OWNER_ONLY, atomic

PANEL = (128, 320)  # rows and columns
CAPTION_ROWS = 26
# Colour-blind-safe, in OpenCV's order of blue, green, red.
ORANGE = (0, 159, 230)
BLUE = (233, 180, 86)
WHITE = (255, 255, 255)
BLACK = (0, 0, 0)


def panel(image: np.ndarray, size: tuple[int, int] = PANEL) -> np.ndarray:
    """A grey image or a mask as a colour picture, with its brightest pixel white."""
    interpolation = cv2.INTER_AREA if len(image) > size[0] else cv2.INTER_LINEAR
    grey = cv2.resize(np.asarray(image, np.float32), size[::-1], interpolation=interpolation)
    levels = cv2.convertScaleAbs(grey, alpha=255 / max(grey.max(), 1e-6))
    return cv2.cvtColor(levels, cv2.COLOR_GRAY2BGR)


def outlined(image: np.ndarray, outline: Outline, size: tuple[int, int] = PANEL) -> np.ndarray:
    rows, columns = size
    picture = panel(image, size)
    present = outline.present[np.arange(columns) * len(outline.present) // columns]
    for edge in cv2.resize(outline.edges, (columns, 2)):
        points = np.column_stack([np.arange(columns), np.clip(edge * rows, 0, rows - 1)])[present]
        cv2.polylines(picture, [points.astype(np.int32)], False, ORANGE, 1, cv2.LINE_AA)
    return picture


def caption(picture: np.ndarray, text: str) -> np.ndarray:
    """The picture, below a line of text."""
    strip = np.zeros((CAPTION_ROWS, picture.shape[1], 3), np.uint8)
    cv2.putText(strip, text, (4, 19), cv2.FONT_HERSHEY_SIMPLEX, 0.5, WHITE, 1, cv2.LINE_AA)
    return np.vstack([strip, picture])


def save(picture: np.ndarray, path: Path) -> None:
    _, encoded = cv2.imencode(".png", picture)
    with atomic(path, OWNER_ONLY) as file:
        file.write(encoded.tobytes())
