"""Pictures of real fingers, for the user's eyes only."""

from pathlib import Path

import cv2
import numpy as np
import pandas as pd

from veinaudit.config.settings import Settings
from veinaudit.errors import AcquisitionError
from veinaudit.matching.elastic import unpack
from veinaudit.preprocess.normalise import normalise
from veinaudit.recognition.methods import METHODS
from veinaudit.recognition.presets import PRESETS
from veinaudit.recognition.templates import prepare_published, read_bytes, upright
from veinaudit.runs.store import atomic

PANEL = (128, 320)
SHOWN, ACROSS = 30, 3
ORANGE, BLUE, WHITE = (0, 159, 230), (233, 180, 86), (255, 255, 255)  # as OpenCV orders them


def panel(image: np.ndarray, size: tuple[int, int] = PANEL) -> np.ndarray:
    grey = cv2.resize(
        np.asarray(image, np.float32),
        size[::-1],
        interpolation=cv2.INTER_AREA if len(image) > size[0] else cv2.INTER_LINEAR,
    )
    return cv2.cvtColor(cv2.convertScaleAbs(grey, alpha=255 / max(grey.max(), 1e-6)), cv2.COLOR_GRAY2BGR)


def outlined(image: np.ndarray, edges: np.ndarray, size: tuple[int, int] = PANEL) -> np.ndarray:
    picture = panel(image, size)
    for edge in cv2.resize(edges, (size[1], 2)):
        points = np.column_stack([np.arange(size[1]), np.clip(edge * size[0], 0, size[0] - 1)])
        cv2.polylines(picture, [points.astype(np.int32)], False, ORANGE, 1, cv2.LINE_AA)
    return picture


def caption(picture: np.ndarray, text: str) -> np.ndarray:
    strip = np.zeros((26, picture.shape[1], 3), np.uint8)
    cv2.putText(strip, text, (4, 19), cv2.FONT_HERSHEY_SIMPLEX, 0.5, WHITE, 1, cv2.LINE_AA)
    return np.vstack([strip, picture])


def save(picture: np.ndarray, path: Path) -> None:
    with atomic(path) as file:
        file.write(cv2.imencode(".png", picture)[1].tobytes())


def draw_sheet(samples: pd.DataFrame, settings: Settings, synthetic: bool, path: Path) -> None:
    """Outlines and vein maps: the least certain images first, then a last line of typical ones."""
    ranked = samples.sort_values("certainty", kind="stable")
    if len(ranked) > SHOWN:
        ranked = pd.concat(
            [ranked[: SHOWN - ACROSS], ranked[max(SHOWN - ACROSS, len(ranked) // 2) :][:ACROSS]]
        )
    cells = [_cell(row, sample["path"], sample["certainty"], settings) for row, sample in ranked.iterrows()]
    cells += [np.zeros_like(cells[0])] * (-len(cells) % ACROSS)
    sheet = np.vstack([np.hstack(cells[first : first + ACROSS]) for first in range(0, len(cells), ACROSS)])
    title = "Least certain first; the last line is typical. Rows of samples.csv count from 0."
    save(caption(sheet, "Synthetic fingers. " * synthetic + title), path)


def _cell(row: object, path: str, certainty: float, settings: Settings) -> np.ndarray:
    left, right, remark = panel(np.zeros(PANEL)), panel(np.zeros(PANEL)), f"certainty {certainty:.2f}"
    try:
        image = upright(read_bytes(path), settings)
        left = panel(image)
        if settings.preset:
            aligned, mask = prepare_published(image, settings.preset, settings)
            left, veins = panel(aligned), PRESETS[settings.preset].methods["mc"].extract(aligned, mask)
            left[cv2.Canny(panel(mask), 100, 200) > 0] = ORANGE
        else:
            finger = normalise(image, bool(settings.cropped))
            left, veins = (
                outlined(image, finger.edges),
                unpack(METHODS["mc"].extract(finger.image, finger.mask)),
            )
        right = panel(veins)
    except AcquisitionError as error:
        remark = f"failed: {error}"
    return np.pad(caption(np.hstack([left, right]), f"row {row}, {remark}"), ((0, 0), (0, 12), (0, 0)))
