"""Two images side by side: each method's score, and a picture of why."""

import os
from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np

from veinaudit.config.settings import resolve
from veinaudit.errors import AcquisitionError, InputError
from veinaudit.matching import elastic, keypoints
from veinaudit.preprocess.normalise import Finger, normalise
from veinaudit.recognition.methods import METHODS
from veinaudit.recognition.pictures import BLUE, ORANGE, WHITE, caption, outlined, panel, save
from veinaudit.recognition.templates import survey, upright
from veinaudit.runs.store import digest

ZOOM = 4
SIZE = (elastic.ROWS * ZOOM, elastic.COLUMNS * ZOOM)


def compare(
    a: Path | str,
    b: Path | str,
    picture: Path | str | None = None,
    *,
    methods: Sequence[str] = tuple(METHODS),
    orientation: str | None = None,
    cropped: bool | None = None,
) -> dict[str, float]:
    """Each method's score for two image files, as `run` gives it; NaN where a method finds no features.

    `picture` is a new PNG file that shows the outlines, the aligned vein maps and the SIFT matches.
    """
    if unknown := [name for name in methods if name not in METHODS]:
        raise InputError(
            f"Two images cannot be compared by {unknown[0]!r}. Choose from {', '.join(METHODS)}."
        )
    if picture and (os.path.lexists(picture) or Path(picture).suffix.lower() != ".png"):
        raise InputError(f"The picture must be a .png file that does not exist yet, unlike {picture}.")
    files = [Path(path).read_bytes() for path in (a, b)]
    settings = resolve(None, {"orientation": orientation, "cropped": cropped})
    settings = survey([str(a), str(b)], [digest(data) for data in files], settings)
    images, fingers = [], []
    for path, data in zip((a, b), files, strict=True):
        try:
            images.append(upright(data, settings))
            fingers.append(normalise(images[-1], bool(settings.cropped)))
        except AcquisitionError as error:
            raise InputError(f"Cannot use {path}: {error}.") from None

    scores, pairs = dict.fromkeys(methods, np.nan), {}
    for name in dict.fromkeys([*methods, *(("mc", "sift") if picture else ())]):
        try:
            pairs[name] = np.array([METHODS[name].extract(finger.image, finger.mask) for finger in fingers])
        except AcquisitionError:
            continue
        if name in scores:
            scores[name] = float(METHODS[name].match(pairs[name][:1], pairs[name][1:])[0, 0])
    if picture:
        outlines = [
            caption(outlined(image, finger.edges, SIZE), f"{name}: outline")
            for name, image, finger in zip("AB", images, fingers, strict=True)
        ]
        rows = [np.hstack(outlines), _vein_row(pairs.get("mc")), _keypoint_row(fingers, pairs.get("sift"))]
        save(
            caption(np.vstack(rows), "   ".join(f"{name} {score:.3f}" for name, score in scores.items())),
            Path(picture),
        )
    return scores


def _vein_row(pair: np.ndarray | None) -> np.ndarray:
    a, b, moved = np.zeros((3, elastic.ROWS, elastic.COLUMNS), bool)
    if pair is not None:
        a, b = map(elastic.unpack, pair)
        rows, columns = np.nonzero(a)
        shifts = elastic.alignment(*pair)
        down, right = shifts[columns * len(shifts) // elastic.COLUMNS].T
        inside = (
            (rows + down >= 0)
            & (rows + down < len(a))
            & (columns + right >= 0)
            & (columns + right < a.shape[1])
        )
        moved[(rows + down)[inside], (columns + right)[inside]] = True
    colours = np.array([(0, 0, 0), ORANGE, BLUE, WHITE], np.uint8)
    titles = ("Veins as placed (A orange, B blue, both white)", "Veins aligned, strip by strip")
    overlays = (colours[each + 2 * b].repeat(ZOOM, axis=0).repeat(ZOOM, axis=1) for each in (a, moved))
    return np.hstack([caption(overlay, title) for overlay, title in zip(overlays, titles, strict=True)])


def _keypoint_row(fingers: list[Finger], pair: np.ndarray | None) -> np.ndarray:
    row = np.hstack([panel(finger.image, SIZE) for finger in fingers])
    matches = np.empty((0, 4)) if pair is None else keypoints.matches(*pair)
    for r, c, row_b, column_b in ((matches + 0.5) * ZOOM).astype(int).tolist():
        cv2.line(row, (c, r), (column_b + SIZE[1], row_b), WHITE, 1, cv2.LINE_AA)
        cv2.circle(row, (c, r), 4, ORANGE, -1, cv2.LINE_AA)
        cv2.circle(row, (column_b + SIZE[1], row_b), 4, BLUE, -1, cv2.LINE_AA)
    return caption(row, f"SIFT: {len(matches)} matches agree on one shift")
