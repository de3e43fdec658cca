"""A sheet of outlines and vein maps, with the images under review first."""

from pathlib import Path

import cv2
import numpy as np
import pandas as pd

from veinaudit.errors import AcquisitionError
from veinaudit.matching.elastic import unpack
from veinaudit.recognition.captures import Capture
from veinaudit.recognition.intake import Intake
from veinaudit.recognition.methods import METHODS
from veinaudit.recognition.pictures import ORANGE, PANEL, caption, outlined, panel, save
from veinaudit.recognition.presets import PRESETS
from veinaudit.recognition.survey import read_bytes

SHOWN = 30
ACROSS = 3
GUTTER = 12  # pixels
NAME_LENGTH = 60  # the end of a path that fits a caption


def draw_sheet(intake: Intake, listed: pd.DataFrame, preset: str | None, synthetic: bool, path: Path) -> None:
    """The images that `review` listed, then the least certain outlines, then a last line of typical ones."""
    certainty = np.array([image.certainty for image in intake.inspections])
    others = [sample for sample in np.argsort(certainty, kind="stable") if sample not in listed.index]
    # Each problem takes its turn, so that a long list of one does not hide the rest.
    mixed = listed.groupby("problem").cumcount().sort_values(kind="stable").index
    shown = [*mixed, *others]
    if len(shown) > SHOWN:
        typical = others[len(others) // 2 :][:ACROSS]
        shown = [sample for sample in shown if sample not in typical][: SHOWN - len(typical)] + typical

    cells = []
    for sample in shown:
        file = intake.files[sample]
        remark = listed["problem"].get(sample, f"certainty {certainty[sample]:.2f}")
        cell = _cell(Capture(read_bytes(file.path), intake.preparation, file.turn), preset)
        cell = caption(caption(cell, f"row {sample}, {remark}"), file.path[-NAME_LENGTH:])
        cells.append(np.pad(cell, ((0, 0), (0, GUTTER), (0, 0))))
    while len(cells) % ACROSS:
        cells.append(np.zeros_like(cells[0]))
    lines = [np.hstack(cells[first : first + ACROSS]) for first in range(0, len(cells), ACROSS)]
    title = "Images in review.csv first, then the least certain; the last line is typical. Rows count from 0."
    if synthetic:
        title = f"Synthetic fingers. {title}"
    save(caption(np.vstack(lines), title), path)


def _cell(capture: Capture, preset: str | None) -> np.ndarray:
    """As much of an image's outline and veins as can be made."""
    left = right = panel(np.zeros(PANEL))
    try:
        left = panel(capture.laid().image)
        image, mask = capture.prepared(preset)
        if preset:
            left = panel(image)
            left[cv2.Canny(panel(mask), 100, 200) > 0] = ORANGE
            right = panel(PRESETS[preset]["mc"].veins(image, mask))
        else:
            left = outlined(capture.laid().image, capture.finger().outline)
            right = panel(unpack(METHODS["mc"].extract(image, mask)))
    except AcquisitionError:
        pass  # the caption gives the problem
    return np.hstack([left, right])
