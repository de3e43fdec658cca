"""Images to templates, each kept in a file of its own under the digest of all that it depends on."""

import uuid
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import cv2
import numpy as np

from veinaudit.config.settings import Settings
from veinaudit.datasets.images import read_image
from veinaudit.errors import AcquisitionError, InputError
from veinaudit.preprocess.normalise import Finger, check_picture, is_cropped, is_vertical, normalise
from veinaudit.recognition.methods import Method
from veinaudit.recognition.presets import PRESETS
from veinaudit.runs.store import atomic, code_version, digest
from veinaudit.runs.workers import Workers

BATCH = 16
SURVEYED = 25  # images that settle a data set's orientation and cropping
SOURCES: tuple[str, ...] = ("extractors/*.py", "veinaudit/preprocess/*.py", "veinaudit/matching/*.py")
SOURCES += tuple(f"veinaudit/{name}.py" for name in ("datasets/images", "recognition/*"))
FACTS = "facts.image"  # not a method: the outline's certainty and a digest of the pixels


@dataclass(frozen=True)
class Templates:
    """One method's templates, in the order of the samples."""

    keys: np.ndarray  # digests of all that each template depends on
    failures: np.ndarray  # the reason, or ""
    load: Callable[[int], np.ndarray]

    def stack(self, path: Path) -> Path:
        """Write them as one array, with zeros for failures, for the matchers to map."""
        first = self.load(int(np.argmax(self.failures == "")))
        with path.open("wb") as out:
            header = {
                "descr": first.dtype.str,
                "fortran_order": False,
                "shape": (len(self.keys), *first.shape),
            }
            np.lib.format.write_array_header_1_0(out, header)
            for index, failure in enumerate(self.failures):
                template = np.zeros_like(first) if failure else self.load(index)
                if (template.shape, template.dtype) != (first.shape, first.dtype):
                    raise InputError(
                        f"An extractor must return one shape and type, but one gave both "
                        f"{first.shape} {first.dtype} and {template.shape} {template.dtype}."
                    )
                out.write(template.tobytes())
        return path


def read_bytes(path: str) -> bytes:
    try:
        return Path(path).read_bytes()
    except OSError:
        return b""  # counted as an unreadable image


def upright(data: bytes, settings: Settings) -> np.ndarray:
    """The image, with its finger lying horizontally."""
    image = read_image(data)
    return np.ascontiguousarray(image.T) if settings.orientation == "vertical" else image


def survey(paths: Sequence[str], contents: Sequence[str], settings: Settings) -> Settings:
    """Settle what is left open about the images. They are picked by content, so order cannot matter."""
    images: list[np.ndarray] = []
    for _, path in sorted(zip(contents, paths, strict=True)):
        try:
            images.append(check_picture(read_image(read_bytes(path))))
        except AcquisitionError:
            continue
        if len(images) == SURVEYED:
            break
    vertical = settings.orientation == "vertical" if settings.orientation else is_vertical(images)
    images = [image.T if vertical else image for image in images]
    found: dict[str, object] = {
        "orientation": "vertical" if vertical else "horizontal",
        "cropped": is_cropped(images) if settings.cropped is None else settings.cropped,
    }
    if settings.preset and images and not settings.frame:
        found["frame"] = Counter(image.shape for image in images).most_common(1)[0][0]
    return settings.model_copy(update=found)


def prepare_published(image: np.ndarray, preset: str, settings: Settings) -> tuple[np.ndarray, np.ndarray]:
    if settings.frame and image.shape != settings.frame:  # the Miura score needs maps of one size
        image = cv2.resize(image, settings.frame[::-1], interpolation=cv2.INTER_AREA)
    return PRESETS[preset].prepare(image)


def extract_all(
    paths: Sequence[str],
    contents: Sequence[str],
    methods: Sequence[Method],
    settings: Settings,
    folder: Path,
    workers: Workers,
) -> dict[str, Templates]:
    """Each method's templates and FACTS, made only where `folder` lacks them."""
    shared = (code_version(*SOURCES), cv2.__version__, settings.orientation)
    recipes = {FACTS: digest(*shared, settings.cropped)}
    for m in methods:
        preparation = (m.preset, settings.frame) if m.preset else settings.cropped
        recipes[m.name] = digest(
            *shared, preparation, m.name, uuid.uuid4() if m.version is None else m.version
        )
    files = {
        name: [folder / name / f"{digest(recipe, content)}.npy" for content in contents]
        for name, recipe in recipes.items()
    }
    failures = {file: _failure(file) for each in files.values() for file in each}
    todo = {
        content: (index, paths[index], content, missing)
        for index, content in enumerate(contents)
        if (missing := [name for name in files if failures[files[name][index]] is None])
    }
    jobs = list(todo.values())
    batches = [(jobs[first : first + BATCH], list(methods), settings) for first in range(0, len(jobs), BATCH)]
    for results in workers.map("Extracting", _extract_batch, batches, holds_gil=True):
        for name, index, template in results:
            with atomic(files[name][index]) as out:
                np.save(out, template, allow_pickle=False)
            failures[files[name][index]] = _reason(template)

    def gathered(files: list[Path]) -> Templates:
        keys, reasons = (
            np.array([file.stem for file in files], "S32"),
            np.array([failures[file] for file in files]),
        )
        return Templates(keys, reasons, lambda index: np.load(files[index]))

    return {name: gathered(each) for name, each in files.items()}


def _reason(template: np.ndarray) -> str:
    return str(template) if template.dtype.kind == "U" else ""  # a failure is stored as its reason


def _failure(file: Path) -> str | None:
    """None if the file must be made: it is missing, or a power cut left it short."""
    try:
        return _reason(np.load(file))
    except (OSError, ValueError, EOFError):
        return None


def _extract_batch(
    jobs: list[tuple], methods: list[Method], settings: Settings
) -> list[tuple[str, int, np.ndarray]]:
    results = []
    for index, path, content, names in jobs:
        data = read_bytes(path)
        if digest(data) != content:  # else a wrong template would be kept under this image's key
            raise InputError(f"{path} changed during the run, or a worker cannot read it.")
        results += [
            (name, index, template) for name, template in extract(data, names, methods, settings).items()
        ]
    return results


def extract(
    data: bytes, names: Sequence[str], methods: Sequence[Method], settings: Settings
) -> dict[str, np.ndarray]:
    """The named templates of one image file. A failure's template is its reason."""
    by_name = {method.name: method for method in methods}

    @cache
    def image() -> np.ndarray:
        return check_picture(upright(data, settings))

    @cache
    def finger() -> Finger:
        return normalise(image(), bool(settings.cropped))

    @cache
    def prepared(preset: str | None) -> tuple[np.ndarray, np.ndarray]:
        return prepare_published(image(), preset, settings) if preset else (finger().image, finger().mask)

    def template(name: str) -> np.ndarray:
        try:
            if name == FACTS:
                return np.array([finger().certainty, int(digest(image().tobytes())[:13], 16)])
            made = np.asarray(
                by_name[name].extract(*(part.copy() for part in prepared(by_name[name].preset)))
            )
        except AcquisitionError as error:
            return np.array(str(error) or "no usable template")
        if made.dtype.kind not in "biufc":
            raise InputError(f"The extractor of {name} must return an array of numbers.")
        return made

    return {name: template(name) for name in names}
