"""From a data set's images to each method's templates, making only those that the cache lacks."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from veinaudit.errors import InputError
from veinaudit.outcomes import Failure
from veinaudit.recognition.cache import InspectionCache, TemplateCache
from veinaudit.recognition.captures import Capture, Inspection, Preparation
from veinaudit.recognition.method import Method
from veinaudit.recognition.survey import ImageFile, read_bytes
from veinaudit.runs.digests import digest
from veinaudit.runs.workers import Workers

BATCH = 16  # images in a task: about a tenth of a second, which outweighs sending it


@dataclass(frozen=True)
class Templates:
    """One method's templates, in the order of the samples."""

    keys: list[str]  # digests of all that each template depends on
    failures: list[Failure | None]
    load: Callable[[int], np.ndarray]

    @property
    def usable(self) -> np.ndarray:
        return np.array([failure is None for failure in self.failures])

    def stack(self, path: Path) -> Path:
        """Write them as one array, with zeros for failures, for the matchers to map."""
        first = self.load(int(np.argmax(self.usable)))
        header = {"descr": first.dtype.str, "fortran_order": False, "shape": (len(self.keys), *first.shape)}
        with path.open("wb") as file:
            np.lib.format.write_array_header_1_0(file, header)
            for sample, failure in enumerate(self.failures):
                template = np.zeros_like(first) if failure else self.load(sample)
                if (template.shape, template.dtype) != (first.shape, first.dtype):
                    raise InputError(
                        f"An extractor must return one shape and type, but one gave both "
                        f"{first.shape} {first.dtype} and {template.shape} {template.dtype}."
                    )
                file.write(template.tobytes())
        return path


class Extraction(NamedTuple):
    templates: dict[str, Templates]  # by method
    inspections: list[Inspection]  # by sample


class _Order(NamedTuple):
    """What is wanted of one image."""

    file: ImageFile
    methods: list[Method]
    inspect: bool


class _Delivery(NamedTuple):
    key: str
    templates: dict[str, np.ndarray | Failure]
    inspection: Inspection | None


def extract_all(
    files: Sequence[ImageFile],
    methods: Sequence[Method],
    preparation: Preparation,
    cache: Path,
    workers: Workers,
    title: str,
) -> Extraction:
    """Inspect every image, and make its template for every method.

    Parameters
    ----------
    files : sequence of ImageFile
    methods : sequence of Method
    preparation : Preparation
        From `survey`.
    cache : Path
        The folder that keeps the work between runs. Only this process writes to it.
    workers : Workers
    title : str
        For the progress bar.
    """
    keys = [file.key for file in files]
    inspection_cache = InspectionCache(preparation, cache)
    caches = {method.name: TemplateCache.of(method, preparation, cache) for method in methods}
    inspections: dict[str, Inspection] = {}
    failures: dict[tuple[str, str], Failure] = {}  # by method and key

    orders = []
    for key, file in dict(zip(keys, files, strict=True)).items():
        missing = []
        for method in methods:
            template = caches[method.name].read(key)
            if template is None:
                missing.append(method)
            elif isinstance(template, Failure):
                failures[method.name, key] = template
        if inspection := inspection_cache.read(key):
            inspections[key] = inspection
        if missing or not inspection:
            orders.append(_Order(file, missing, inspect=not inspection))

    batches = [(orders[first : first + BATCH], preparation) for first in range(0, len(orders), BATCH)]
    for deliveries in workers.map(title, _extract_batch, batches, holds_gil=True):
        for key, templates, inspection in deliveries:
            if inspection:
                inspection_cache.write(key, inspection)
                inspections[key] = inspection
            for name, template in templates.items():
                caches[name].write(key, template)
                if isinstance(template, Failure):
                    failures[name, key] = template

    def gathered(name: str) -> Templates:
        return Templates(
            keys=[caches[name].key(key) for key in keys],
            failures=[failures.get((name, key)) for key in keys],
            load=lambda sample: caches[name].load(keys[sample]),
        )

    return Extraction({name: gathered(name) for name in caches}, [inspections[key] for key in keys])


def _extract_batch(orders: list[_Order], preparation: Preparation) -> list[_Delivery]:
    deliveries = []
    for file, methods, inspect in orders:
        data = read_bytes(file.path)
        if digest(data) != file.content:  # else a wrong template would be kept under this image's key
            raise InputError(f"{file.path} changed during the run, or a worker cannot read it.")
        capture = Capture(data, preparation, file.turn)
        templates = {method.name: capture.template(method) for method in methods}
        deliveries.append(_Delivery(file.key, templates, capture.inspect() if inspect else None))
    return deliveries


def require_two_usable(name: str, templates: Templates) -> None:
    if templates.usable.sum() < 2:
        reasons = Counter(failure.reason for failure in templates.failures if failure)
        listed = ", ".join(f"{reason} ({images:,})" for reason, images in reasons.most_common())
        raise InputError(
            f"{name} can use fewer than two images: {listed}. Check --orientation and --cropped."
        )
