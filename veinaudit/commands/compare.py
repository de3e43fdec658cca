"""Two images side by side."""

import os
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from veinaudit.config.base import validated
from veinaudit.config.images import ImageSettings
from veinaudit.errors import AcquisitionError, InputError
from veinaudit.recognition.captures import Capture
from veinaudit.recognition.explanation import draw_explanation, template_pair
from veinaudit.recognition.methods import METHODS
from veinaudit.recognition.survey import ImageFile, survey


def compare(
    a: Path | str,
    b: Path | str,
    picture: Path | str | None = None,
    *,
    methods: Sequence[str] = tuple(METHODS),
    orientation: str | None = None,
    cropped: bool | None = None,
) -> dict[str, float]:
    """Score two images with each method, as `run` would.

    Parameters
    ----------
    a, b : path
        Image files.
    picture : path, optional
        A new PNG file, to show the outlines, the aligned vein maps and the SIFT matches.
    methods : sequence of str
        Built-in methods, other than `fused`.
    orientation, cropped : optional
        As in the settings of a run.

    Returns
    -------
    dict of float
        By method. NaN where a method finds no features.
    """
    for name in methods:
        if name not in METHODS:
            raise InputError(f"Two images cannot be compared by {name!r}. Choose from {', '.join(METHODS)}.")
    if picture and (os.path.lexists(picture) or Path(picture).suffix.lower() != ".png"):
        raise InputError(f"The picture must be a .png file that does not exist yet, unlike {picture}.")
    paths = [str(a), str(b)]
    files = [Path(path).read_bytes() for path in paths]
    settings = validated(ImageSettings, {"orientation": orientation, "cropped": cropped})
    preparation = survey([ImageFile.at(path) for path in paths], settings)
    first, second = (Capture(data, preparation) for data in files)
    for path, capture in zip(paths, (first, second), strict=True):
        try:
            capture.finger()
        except AcquisitionError as error:
            raise InputError(f"Cannot use {path}: {error}.") from None

    scores = {}
    for name in methods:
        pair = template_pair(first, second, METHODS[name])
        scores[name] = np.nan if pair is None else METHODS[name].match(pair[:1], pair[1:]).item()
    if picture:
        draw_explanation(first, second, scores, Path(picture))
    return scores
