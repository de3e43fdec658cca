"""One image file on its way to templates. Editing this, or anything it imports, outdates every template."""

from dataclasses import dataclass, field

import cv2
import numpy as np

from veinaudit.datasets.images import read_image
from veinaudit.errors import AcquisitionError, InputError
from veinaudit.outcomes import Failure
from veinaudit.preprocess.layout import Expectation, Laid, Turn, lay
from veinaudit.preprocess.normalise import Finger, normalise
from veinaudit.preprocess.pipelines import PIPELINES
from veinaudit.preprocess.quality import Quality, frame_sharpness, grade
from veinaudit.recognition.method import Method
from veinaudit.runs.digests import digest

GLIMPSE = (12, 8)  # columns and rows: enough to show a scanner's rig and light, and no vein


@dataclass(frozen=True)
class Preparation:
    """How a data set's images are to be read."""

    expected: Expectation = field(default_factory=Expectation)
    frame: tuple[int, int] | None = None  # the rows and columns that a preset scales them to


@dataclass(frozen=True)
class Inspection:
    """What is known of an image, whatever the method."""

    failure: Failure | None = None  # if there is one, the rest may be unknown
    # How it was laid.
    transposed: bool = False
    turn: Turn = Turn.NONE
    finger_odds: float = 0.0
    inverted_odds: float = 0.0
    # What it then shows.
    certainty: float = 0.0  # of its outline
    quality: Quality = field(default_factory=Quality)
    pixels: str | None = None  # their digest
    glimpse: tuple[float, ...] = ()  # the whole frame, very small


class Capture:
    """Each step is taken once, however many methods need it. Any may raise AcquisitionError."""

    def __init__(self, data: bytes, preparation: Preparation, turn: Turn = Turn.NONE) -> None:
        self.data = data
        self.preparation = preparation
        self.turn = turn
        # Not cached_property, which in Python 3.11 holds one lock for all threads.
        self._laid: Laid | None = None
        self._finger: Finger | None = None
        self._published: dict[str, tuple[np.ndarray, np.ndarray]] = {}

    def laid(self) -> Laid:
        if self._laid is None:
            self._laid = lay(read_image(self.data), self.preparation.expected, self.turn)
        return self._laid

    def finger(self) -> Finger:
        if self._finger is None:
            self._finger = normalise(self.laid(), self.preparation.expected)
        return self._finger

    def prepared(self, preset: str | None) -> tuple[np.ndarray, np.ndarray]:
        """The image and mask that extractors get: ours, or a published pipeline's."""
        if not preset:
            return self.finger().image, self.finger().mask
        if preset not in self._published:
            image = self.laid().image
            frame = self.preparation.frame
            if frame and image.shape != frame:  # the Miura score needs maps of one size
                image = cv2.resize(image, frame[::-1], interpolation=cv2.INTER_AREA)
            self._published[preset] = PIPELINES[preset](image)
        return self._published[preset]

    def inspect(self) -> Inspection:
        try:
            laid = self.laid()
        except AcquisitionError as error:
            return Inspection(Failure(str(error)))
        small = cv2.resize(laid.thumbnail, GLIMPSE, interpolation=cv2.INTER_AREA)
        glimpse = tuple(small.astype(float).round(3).ravel().tolist())
        try:
            finger = self.finger()
        except AcquisitionError as error:
            quality = Quality(sharpness=frame_sharpness(laid.thumbnail))
            return Inspection(Failure(str(error)), quality=quality, glimpse=glimpse)
        return Inspection(
            transposed=laid.transposed,
            turn=laid.turn,
            finger_odds=laid.finger_odds,
            inverted_odds=laid.inverted_odds,
            certainty=finger.outline.certainty,
            quality=grade(laid, finger),
            pixels=digest(laid.image.tobytes()),
            glimpse=glimpse,
        )

    def template(self, method: Method) -> np.ndarray | Failure:
        try:
            image, mask = self.prepared(method.preset)
            template = np.asarray(method.extract(image.copy(), mask.copy()))  # it may write to them
        except AcquisitionError as error:
            return Failure(str(error) or "no usable template")
        if template.dtype.kind not in "biufc":
            raise InputError(f"The extractor of {method.name} must return an array of numbers.")
        return template
