"""A data set's image files, and what a few of them lead one to expect of the rest."""

from collections import Counter
from collections.abc import Sequence
from math import inf
from pathlib import Path
from typing import NamedTuple

from veinaudit.config.images import ImageSettings
from veinaudit.errors import AcquisitionError
from veinaudit.preprocess.layout import NEGATIVES_ARE_RARE, Expectation, Laid, Turn, habit
from veinaudit.recognition.captures import Capture, Preparation
from veinaudit.runs.digests import digest

SURVEYED = 25
LIKELY = 1  # log-odds that a surveyed image needs to count as a negative


class ImageFile(NamedTuple):
    path: str
    content: str  # the digest of its bytes
    turn: Turn = Turn.NONE  # to be made once its finger is laid

    @staticmethod
    def at(path: str) -> "ImageFile":
        return ImageFile(path, digest(read_bytes(path)))

    @property
    def key(self) -> str:
        return digest(self.content, self.turn.value)


def read_bytes(path: str) -> bytes:
    try:
        return Path(path).read_bytes()
    except OSError:
        return b""  # counted as an unreadable image


def survey(files: Sequence[ImageFile], settings: ImageSettings) -> Preparation:
    """What the user says holds for every image. Otherwise the data set's habits weigh on each one."""
    standing = _user_says(settings.orientation and settings.orientation == "vertical")
    images = _lay_some(files, Expectation(standing=standing))
    if not standing:
        odds = [image.standing_odds for image in images]
        standing = habit(odds)
        if settings.as_given:  # one orientation for all
            standing = _user_says(2 * sum(each > 0 for each in odds) > len(odds))
    # Crops and raw images are seldom mixed, so here a majority is enough.
    crop = _user_says(settings.cropped) or habit([image.crop_odds for image in images], share=0.5)
    inverted = NEGATIVES_ARE_RARE + habit([image.inverted_odds - LIKELY for image in images])
    if settings.as_given:
        inverted = _user_says(False)
    frame = settings.frame
    if frame is None and settings.preset and images:
        [(frame, _)] = Counter(image.image.shape for image in images).most_common(1)
    return Preparation(Expectation(standing, crop, inverted), frame)


def _user_says(answer: bool | None) -> float:
    """As log-odds."""
    if answer is None:
        return 0
    return inf if answer else -inf


def _lay_some(files: Sequence[ImageFile], expected: Expectation) -> list[Laid]:
    """They are picked by content, so that order cannot matter."""
    images = []
    for file in sorted(files, key=lambda file: file.content):
        try:
            image = Capture(read_bytes(file.path), Preparation(expected)).laid()
        except AcquisitionError:
            continue
        images.append(image)
        if len(images) == SURVEYED:
            break
    return images
