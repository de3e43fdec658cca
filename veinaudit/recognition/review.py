"""The images that a user should look at before trusting a number."""

from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np
import pandas as pd

from veinaudit.config.images import ImageSettings
from veinaudit.errors import AcquisitionError
from veinaudit.matching.elastic import unpack
from veinaudit.recognition.captures import Capture, Inspection, read_bytes
from veinaudit.recognition.methods import METHODS
from veinaudit.recognition.pictures import ORANGE, PANEL, caption, outlined, panel, save
from veinaudit.recognition.presets import PRESETS

SHOWN = 30
ACROSS = 3
GUTTER = 12  # pixels


def identical_images(samples: pd.DataFrame, inspections: Sequence[Inspection]) -> pd.DataFrame:
    """The samples whose pixels another sample shares. `copy_of` is the first such row."""
    pixels = pd.Series([inspection.pixels for inspection in inspections])
    first = pd.Series(samples.index).groupby(pixels).transform("first")
    shared = pixels.duplicated(keep=False) & pixels.notna()
    return samples.assign(row=samples.index, copy_of=first.astype("Int64"))[shared]


def draw_sheet(samples: pd.DataFrame, settings: ImageSettings, synthetic: bool, path: Path) -> None:
    """Outlines and vein maps: the least certain images first, then a last line of typical ones."""
    shown = samples.sort_values("certainty", kind="stable")
    if len(shown) > SHOWN:
        doubtful = SHOWN - ACROSS
        typical = max(doubtful, len(shown) // 2)
        shown = pd.concat([shown[:doubtful], shown[typical : typical + ACROSS]])
    cells = [_cell(sample.Index, sample.path, sample.certainty, settings) for sample in shown.itertuples()]
    while len(cells) % ACROSS:
        cells.append(np.zeros_like(cells[0]))
    lines = [np.hstack(cells[first : first + ACROSS]) for first in range(0, len(cells), ACROSS)]
    title = "Least certain first; the last line is typical. Rows of samples.csv count from 0."
    if synthetic:
        title = f"Synthetic fingers. {title}"
    save(caption(np.vstack(lines), title), path)


def _cell(row: int, path: str, certainty: float, settings: ImageSettings) -> np.ndarray:
    """As much of an image's outline and veins as can be made."""
    capture = Capture(read_bytes(path), settings)
    left = right = panel(np.zeros(PANEL))
    remark = f"certainty {certainty:.2f}"
    try:
        left = panel(capture.image())
        image, mask = capture.prepared(settings.preset)
        if settings.preset:
            veins = PRESETS[settings.preset]["mc"].veins(image, mask)
            left = panel(image)
            left[cv2.Canny(panel(mask), 100, 200) > 0] = ORANGE
        else:
            veins = unpack(METHODS["mc"].extract(image, mask))
            left = outlined(capture.image(), capture.finger().edges)
        right = panel(veins)
    except AcquisitionError as error:
        remark = f"failed: {error}"
    cell = caption(np.hstack([left, right]), f"row {row}, {remark}")
    return np.pad(cell, ((0, 0), (0, GUTTER), (0, 0)))
