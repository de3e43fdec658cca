"""The choices that decide how an image becomes a template."""

from typing import Literal

from pydantic import PositiveInt

from veinaudit.config.base import Frozen


class ImageSettings(Frozen):
    """Apart from `preset`, None means: find it from each image."""

    preset: str | None = None
    orientation: Literal["horizontal", "vertical"] | None = None
    cropped: bool | None = None
    as_given: bool = False  # no image is turned or inverted
    frame: tuple[PositiveInt, PositiveInt] | None = None  # rows and columns that a preset scales images to
