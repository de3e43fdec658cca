"""A picture of why two images score as they do."""

from pathlib import Path

import cv2
import numpy as np

from veinaudit.matching import elastic, keypoints
from veinaudit.recognition.captures import Capture
from veinaudit.recognition.method import Method
from veinaudit.recognition.methods import METHODS
from veinaudit.recognition.pictures import BLACK, BLUE, ORANGE, WHITE, caption, outlined, panel, save

ZOOM = 4
SIZE = (elastic.ROWS * ZOOM, elastic.COLUMNS * ZOOM)
DOT = 4  # a keypoint's radius


def template_pair(a: Capture, b: Capture, method: Method) -> np.ndarray | None:
    """Both templates as a stack, or None if either fails."""
    first, second = a.template(method), b.template(method)
    if isinstance(first, np.ndarray) and isinstance(second, np.ndarray):
        return np.array([first, second])
    return None


def draw_explanation(a: Capture, b: Capture, scores: dict[str, float], path: Path) -> None:
    """The outlines, the aligned vein maps and the SIFT matches, below the scores."""
    outlines = [
        caption(outlined(capture.laid().image, capture.finger().outline, SIZE), f"{name}: outline")
        for name, capture in (("A", a), ("B", b))
    ]
    picture = np.vstack([np.hstack(outlines), _veins(a, b), _keypoints(a, b)])
    title = "   ".join(f"{method} {score:.3f}" for method, score in scores.items())
    save(caption(picture, title), path)


def _veins(a: Capture, b: Capture) -> np.ndarray:
    veins_a = veins_b = aligned = np.zeros((elastic.ROWS, elastic.COLUMNS), bool)
    pair = template_pair(a, b, METHODS["mc"])
    if pair is not None:
        veins_a, veins_b = map(elastic.unpack, pair)
        aligned = _moved(veins_a, elastic.alignment(*pair))
    before = caption(_overlay(veins_a, veins_b), "Veins as placed (A orange, B blue, both white)")
    after = caption(_overlay(aligned, veins_b), "Veins aligned, strip by strip")
    return np.hstack([before, after])


def _moved(veins: np.ndarray, shifts: np.ndarray) -> np.ndarray:
    """With each strip shifted by its (rows, columns)."""
    places = np.argwhere(veins)
    strip = places[:, 1] * len(shifts) // veins.shape[1]
    places = places + shifts[strip]
    inside = ((places >= 0) & (places < veins.shape)).all(axis=1)
    moved = np.zeros_like(veins)
    moved[tuple(places[inside].T)] = True
    return moved


def _overlay(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    colours = np.array([BLACK, ORANGE, BLUE, WHITE], np.uint8)
    return colours[a + 2 * b].repeat(ZOOM, axis=0).repeat(ZOOM, axis=1)


def _keypoints(a: Capture, b: Capture) -> np.ndarray:
    picture = np.hstack([panel(a.finger().image, SIZE), panel(b.finger().image, SIZE)])
    pair = template_pair(a, b, METHODS["sift"])
    matches = np.empty((0, 4)) if pair is None else keypoints.matches(*pair)
    centres = ((matches + 0.5) * ZOOM).astype(int)
    for row_a, column_a, row_b, column_b in centres.tolist():
        start = (column_a, row_a)
        end = (SIZE[1] + column_b, row_b)
        cv2.line(picture, start, end, WHITE, 1, cv2.LINE_AA)
        cv2.circle(picture, start, DOT, ORANGE, cv2.FILLED, cv2.LINE_AA)
        cv2.circle(picture, end, DOT, BLUE, cv2.FILLED, cv2.LINE_AA)
    return caption(picture, f"SIFT: {len(matches)} matches agree on one shift")
