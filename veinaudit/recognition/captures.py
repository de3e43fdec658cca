"""One image file on its way to templates. Editing this, or anything it imports, outdates every template."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from veinaudit.config.images import ImageSettings
from veinaudit.datasets.images import read_image
from veinaudit.errors import AcquisitionError, InputError
from veinaudit.outcomes import Failure
from veinaudit.preprocess.normalise import Finger, check_picture, is_cropped, is_vertical, normalise
from veinaudit.preprocess.pipelines import PIPELINES
from veinaudit.recognition.method import Method
from veinaudit.runs.digests import digest

SURVEYED = 25  # images that settle a data set's orientation and cropping


@dataclass(frozen=True)
class Inspection:
    """What is known of an image, whatever the method."""

    certainty: float = 0.0  # of its outline
    pixels: str | None = None  # their digest, if the image shows a finger


class Capture:
    """Each step is taken once, however many methods need it. Any may raise AcquisitionError."""

    def __init__(self, data: bytes, settings: ImageSettings) -> None:
        self.data = data
        self.settings = settings
        # Not cached_property, which in Python 3.11 holds one lock for all threads.
        self._image: np.ndarray | None = None
        self._finger: Finger | None = None
        self._published: dict[str, tuple[np.ndarray, np.ndarray]] = {}

    def image(self) -> np.ndarray:
        """With its finger lying horizontally."""
        if self._image is None:
            image = read_image(self.data)
            if self.settings.orientation == "vertical":
                image = np.ascontiguousarray(image.T)
            self._image = image
        return self._image

    def finger(self) -> Finger:
        if self._finger is None:
            self._finger = normalise(self.image(), bool(self.settings.cropped))
        return self._finger

    def prepared(self, preset: str | None) -> tuple[np.ndarray, np.ndarray]:
        """The image and mask that extractors get: ours, or a published pipeline's."""
        if not preset:
            return self.finger().image, self.finger().mask
        if preset not in self._published:
            image = check_picture(self.image())
            frame = self.settings.frame
            if frame and image.shape != frame:  # the Miura score needs maps of one size
                image = cv2.resize(image, frame[::-1], interpolation=cv2.INTER_AREA)
            self._published[preset] = PIPELINES[preset](image)
        return self._published[preset]

    def inspect(self) -> Inspection:
        try:
            return Inspection(float(self.finger().certainty), digest(self.image().tobytes()))
        except AcquisitionError:
            return Inspection()

    def template(self, method: Method) -> np.ndarray | Failure:
        try:
            image, mask = self.prepared(method.preset)
            template = np.asarray(method.extract(image.copy(), mask.copy()))  # it may write to them
        except AcquisitionError as error:
            return Failure(str(error) or "no usable template")
        if template.dtype.kind not in "biufc":
            raise InputError(f"The extractor of {method.name} must return an array of numbers.")
        return template


def read_bytes(path: str) -> bytes:
    try:
        return Path(path).read_bytes()
    except OSError:
        return b""  # counted as an unreadable image


def survey(paths: Sequence[str], contents: Sequence[str], settings: ImageSettings) -> ImageSettings:
    """Settle what is left open about the images. They are picked by content, so order cannot matter."""
    images: list[np.ndarray] = []
    for _, path in sorted(zip(contents, paths, strict=True)):
        try:
            images.append(check_picture(read_image(read_bytes(path))))
        except AcquisitionError:
            continue
        if len(images) == SURVEYED:
            break
    orientation, cropped, frame = settings.orientation, settings.cropped, settings.frame
    if orientation is None:
        orientation = "vertical" if is_vertical(images) else "horizontal"
    if orientation == "vertical":
        images = [image.T for image in images]
    if cropped is None:
        cropped = is_cropped(images)
    if frame is None and settings.preset and images:
        [(frame, _)] = Counter(image.shape for image in images).most_common(1)
    return ImageSettings(preset=settings.preset, orientation=orientation, cropped=cropped, frame=frame)
