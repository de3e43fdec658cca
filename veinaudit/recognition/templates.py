"""From a data set's images to each method's templates, making only those that the cache lacks."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from veinaudit.config.images import ImageSettings
from veinaudit.errors import InputError
from veinaudit.outcomes import Failure
from veinaudit.recognition.cache import InspectionCache, TemplateCache
from veinaudit.recognition.captures import Capture, Inspection, read_bytes
from veinaudit.recognition.method import Method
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

    path: str
    content: str
    methods: list[Method]
    inspect: bool


class _Delivery(NamedTuple):
    content: str
    templates: dict[str, np.ndarray | Failure]
    inspection: Inspection | None


def extract_all(
    paths: Sequence[str],
    contents: Sequence[str],
    methods: Sequence[Method],
    settings: ImageSettings,
    cache: Path,
    workers: Workers,
) -> Extraction:
    """Inspect every image, and make its template for every method.

    Parameters
    ----------
    paths, contents : sequences of str
        Each sample's file, and the digest of its bytes.
    methods : sequence of Method
    settings : ImageSettings
        As `survey` settled them.
    cache : Path
        The folder that keeps the work between runs. Only this process writes to it.
    workers : Workers
    """
    inspection_cache = InspectionCache(settings, cache)
    caches = {method.name: TemplateCache.of(method, settings, cache) for method in methods}
    inspections: dict[str, Inspection] = {}
    failures: dict[tuple[str, str], Failure] = {}  # by method and content

    orders = []
    for content, path in dict(zip(contents, paths, strict=True)).items():
        missing = []
        for method in methods:
            template = caches[method.name].read(content)
            if template is None:
                missing.append(method)
            elif isinstance(template, Failure):
                failures[method.name, content] = template
        if inspection := inspection_cache.read(content):
            inspections[content] = inspection
        if missing or not inspection:
            orders.append(_Order(path, content, missing, inspect=not inspection))

    batches = [(orders[first : first + BATCH], settings) for first in range(0, len(orders), BATCH)]
    for deliveries in workers.map("Extracting", _extract_batch, batches, holds_gil=True):
        for content, templates, inspection in deliveries:
            if inspection:
                inspection_cache.write(content, inspection)
                inspections[content] = inspection
            for name, template in templates.items():
                caches[name].write(content, template)
                if isinstance(template, Failure):
                    failures[name, content] = template

    def gathered(name: str) -> Templates:
        templates = Templates(
            keys=[caches[name].key(content) for content in contents],
            failures=[failures.get((name, content)) for content in contents],
            load=lambda sample: caches[name].load(contents[sample]),
        )
        _require_two_usable(name, templates)
        return templates

    return Extraction({name: gathered(name) for name in caches}, [inspections[each] for each in contents])


def _extract_batch(orders: list[_Order], settings: ImageSettings) -> list[_Delivery]:
    deliveries = []
    for order in orders:
        data = read_bytes(order.path)
        if digest(data) != order.content:  # else a wrong template would be kept under this image's key
            raise InputError(f"{order.path} changed during the run, or a worker cannot read it.")
        capture = Capture(data, settings)
        templates = {method.name: capture.template(method) for method in order.methods}
        deliveries.append(_Delivery(order.content, templates, capture.inspect() if order.inspect else None))
    return deliveries


def _require_two_usable(name: str, templates: Templates) -> None:
    if templates.usable.sum() < 2:
        reasons = Counter(failure.reason for failure in templates.failures if failure)
        listed = ", ".join(f"{reason} ({images:,})" for reason, images in reasons.most_common())
        raise InputError(
            f"{name} can use fewer than two images: {listed}. Check --orientation and --cropped."
        )
