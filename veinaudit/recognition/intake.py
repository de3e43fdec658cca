"""From a data set's files to templates of fingers that all lie alike, and the images that need a look."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from veinaudit.config.images import ImageSettings
from veinaudit.preprocess.layout import Turn
from veinaudit.recognition.captures import Inspection, Preparation
from veinaudit.recognition.method import Method
from veinaudit.recognition.selection import built_in
from veinaudit.recognition.survey import ImageFile, survey
from veinaudit.recognition.templates import Templates, extract_all, require_two_usable
from veinaudit.recognition.turning import find_turns
from veinaudit.recognition.witness import Witness, call_witness
from veinaudit.runs.workers import Workers


@dataclass(frozen=True)
class Intake:
    files: list[ImageFile]  # with the turns that they were given
    preparation: Preparation
    templates: dict[str, Templates]  # by method
    inspections: list[Inspection]
    witness: Witness


def take_in(
    files: Sequence[ImageFile],
    finger: np.ndarray,
    methods: Sequence[Method],
    settings: ImageSettings,
    cache: Path,
    workers: Workers,
) -> Intake:
    """Extract every template, and again from each image that its finger's other samples show to be turned."""
    preparation = survey(files, settings)
    veins = built_in("mc")
    if settings.preset:
        veins = replace(veins, name="mc.default")  # the preset has its own
    wanted = list({method.name: method for method in (*methods, veins)}.values())

    def negatives(samples: list[int]) -> Templates:
        inverted = [files[sample]._replace(turn=Turn.INVERT) for sample in samples]
        return extract_all(inverted, [veins], preparation, cache, workers, "Checking turns").templates[
            veins.name
        ]

    templates, inspections = extract_all(files, wanted, preparation, cache, workers, "Extracting")
    for method in methods:
        require_two_usable(method.name, templates[method.name])
    witness = call_witness(templates[veins.name], files, finger)
    if not settings.as_given and any(turns := find_turns(witness, negatives, finger, inspections)):
        files = [file._replace(turn=turn) for file, turn in zip(files, turns, strict=True)]
        templates, inspections = extract_all(files, wanted, preparation, cache, workers, "Turning")
        witness = call_witness(templates[veins.name], files, finger)
    return Intake(list(files), preparation, templates, inspections, witness)
