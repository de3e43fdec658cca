"""Templates and inspections on disk, each in a file of its own under the digest of all that it depends on."""

import io
import json
import uuid
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from pydantic import TypeAdapter

from veinaudit.errors import DamageError
from veinaudit.outcomes import Failure
from veinaudit.preprocess.finder import WEIGHTS
from veinaudit.preprocess.layout import Turn
from veinaudit.recognition.captures import Capture, Inspection, Preparation
from veinaudit.recognition.method import Method
from veinaudit.runs.digests import digest, fingerprint, image_libraries
from veinaudit.runs.files import read_sealed, write_sealed

INSPECTION = TypeAdapter(Inspection)


def _recipe(preparation: Preparation, preset: str | None) -> str:
    code = (fingerprint(Capture), WEIGHTS.read_bytes(), image_libraries())
    published = (preset, preparation.frame) if preset else None
    return digest(*code, preparation.expected, published)


@dataclass(frozen=True)
class TemplateCache:
    """One method's. An image is known by the `key` of its ImageFile."""

    folder: Path
    recipe: str

    @staticmethod
    def of(method: Method, preparation: Preparation, cache: Path) -> "TemplateCache":
        version = uuid.uuid4() if method.version is None else method.version
        recipe = digest(_recipe(preparation, method.preset), method.name, version)
        return TemplateCache(cache / "templates" / method.name, recipe)

    def key(self, image: str) -> str:
        return digest(self.recipe, image)

    def load(self, image: str) -> np.ndarray:
        template = self.read(image)
        if not isinstance(template, np.ndarray):
            raise DamageError(f"A template in {self.folder} changed during the run. Give the command again.")
        return template

    def read(self, image: str) -> np.ndarray | Failure | None:
        """None if it must be made."""
        if content := read_sealed(self._template_file(image)):
            return np.load(io.BytesIO(content))
        if content := read_sealed(self._failure_file(image)):
            return Failure(**json.loads(content))
        return None

    def write(self, image: str, template: np.ndarray | Failure) -> None:
        if isinstance(template, Failure):
            _write_json(self._failure_file(image), template)
            return
        content = io.BytesIO()
        np.save(content, template, allow_pickle=False)
        write_sealed(self._template_file(image), content.getvalue())

    def _template_file(self, image: str) -> Path:
        return self.folder / f"{self.key(image)}.npy"

    def _failure_file(self, image: str) -> Path:
        return self.folder / f"{self.key(image)}.failure"


class InspectionCache:
    def __init__(self, preparation: Preparation, cache: Path) -> None:
        self.folder = cache / "inspections"
        self.recipe = _recipe(preparation, None)

    def read(self, image: str) -> Inspection | None:
        """None if it must be made."""
        content = read_sealed(self._file(image))
        return INSPECTION.validate_python(json.loads(content)) if content else None

    def write(self, image: str, inspection: Inspection) -> None:
        _write_json(self._file(image), inspection)

    def _file(self, image: str) -> Path:
        return self.folder / f"{digest(self.recipe, image)}.inspection"


def _write_json(path: Path, value: Failure | Inspection) -> None:
    write_sealed(path, json.dumps(value, default=_plain).encode())


def _plain(part: object) -> object:
    """`dataclasses.asdict` would copy every number, which takes as long as an extractor."""
    return part.value if isinstance(part, Turn) else vars(part)
