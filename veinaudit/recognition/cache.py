"""Templates and inspections on disk, each in a file of its own under the digest of all that it depends on."""

import json
import uuid
from dataclasses import asdict, dataclass
from pathlib import Path

import cv2
import numpy as np

from veinaudit.config.images import ImageSettings
from veinaudit.outcomes import Failure
from veinaudit.recognition.captures import Capture, Inspection
from veinaudit.recognition.method import Method
from veinaudit.runs.digests import digest, fingerprint
from veinaudit.runs.files import atomic

DAMAGED = (OSError, ValueError, EOFError)  # a file is missing, or a power cut left it short


def _preparation(settings: ImageSettings, preset: str | None) -> str:
    layout = (preset, settings.frame) if preset else settings.cropped
    return digest(fingerprint(Capture), cv2.__version__, settings.orientation, layout)


@dataclass(frozen=True)
class TemplateCache:
    """One method's. An image is known by its `content`: the digest of its file."""

    folder: Path
    recipe: str

    @staticmethod
    def of(method: Method, settings: ImageSettings, cache: Path) -> "TemplateCache":
        version = uuid.uuid4() if method.version is None else method.version
        recipe = digest(_preparation(settings, method.preset), method.name, version)
        return TemplateCache(cache / "templates" / method.name, recipe)

    def key(self, content: str) -> str:
        return digest(self.recipe, content)

    def load(self, content: str) -> np.ndarray:
        return np.load(self.folder / f"{self.key(content)}.npy")

    def read(self, content: str) -> np.ndarray | Failure | None:
        """None if it must be made."""
        try:
            return self.load(content)
        except DAMAGED:
            pass
        try:
            return Failure(**json.loads(self._failure_file(content).read_bytes()))
        except DAMAGED:
            return None

    def write(self, content: str, template: np.ndarray | Failure) -> None:
        if isinstance(template, Failure):
            _write_json(self._failure_file(content), template)
            return
        with atomic(self.folder / f"{self.key(content)}.npy") as file:
            np.save(file, template, allow_pickle=False)

    def _failure_file(self, content: str) -> Path:
        return self.folder / f"{self.key(content)}.failure.json"


class InspectionCache:
    def __init__(self, settings: ImageSettings, cache: Path) -> None:
        self.folder = cache / "inspections"
        self.recipe = _preparation(settings, None)

    def read(self, content: str) -> Inspection | None:
        """None if it must be made."""
        try:
            return Inspection(**json.loads(self._file(content).read_bytes()))
        except DAMAGED:
            return None

    def write(self, content: str, inspection: Inspection) -> None:
        _write_json(self._file(content), inspection)

    def _file(self, content: str) -> Path:
        return self.folder / f"{digest(self.recipe, content)}.json"


def _write_json(path: Path, value: Failure | Inspection) -> None:
    with atomic(path) as file:
        file.write(json.dumps(asdict(value)).encode())
