"""Quick comparisons of vein maps, to tell whether two images show one finger. They are not audited."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from veinaudit.matching.elastic import elastic_scores, pack, unpack
from veinaudit.preprocess.layout import HALF_TURN, Turn
from veinaudit.recognition.survey import ImageFile
from veinaudit.recognition.templates import Templates

MIRRORINGS = (Turn.NONE, Turn.MIRROR_ENDS, Turn.MIRROR_SIDES, HALF_TURN)
SAMPLED = 64  # images, whose pairs show what impostors reach
# In steps from the impostors' median to their 90% point. Were they normal, 3 would be 3.8 deviations.
ORDINARY_REACH = 3
CEILING_REACH = 6
# The same, as they came out in the tuning data, for a data set too small to show its impostors' tail.
MIN_ORDINARY = 0.2
MIN_CEILING = 0.3


@dataclass(frozen=True)
class Witness:
    templates: Templates  # maximum curvature, from the default pipeline
    ordinary: float  # few impostor pairs score more
    ceiling: float  # none does, under any mirroring

    def stack(self, samples: Iterable[int]) -> np.ndarray:
        return np.array([self.templates.load(sample) for sample in samples])


def mirrored_scores(references: np.ndarray, probes: np.ndarray) -> np.ndarray:
    """Scores [mirroring, reference, probe], with the references under each of MIRRORINGS."""
    maps = [unpack(template) for template in references]
    mirrored = np.array([pack(turn.apply(veins)) for turn in MIRRORINGS for veins in maps])
    return elastic_scores(mirrored, probes).reshape(len(MIRRORINGS), len(references), len(probes))


def call_witness(templates: Templates, files: Sequence[ImageFile], finger: np.ndarray) -> Witness:
    """Find what impostors reach in this data set, among images picked by content."""
    by_content = np.argsort([file.content for file in files], kind="stable")
    sampled = by_content[templates.usable[by_content]][:SAMPLED]
    impostor = finger[sampled, None] != finger[sampled]
    if not impostor.any():
        return Witness(templates, MIN_ORDINARY, MIN_CEILING)
    stack = np.array([templates.load(sample) for sample in sampled])
    as_stored, *mirrored = mirrored_scores(stack, stack)[:, impostor]
    # As stored, a wrong label makes a genuine pair pass for an impostor, so their tail is extrapolated.
    median, high = np.quantile(as_stored, [0.5, 0.9])
    ordinary = max(MIN_ORDINARY, median + ORDINARY_REACH * (high - median))
    ceiling = max(MIN_CEILING, median + CEILING_REACH * (high - median), np.max(mirrored))
    return Witness(templates, float(ordinary), float(ceiling))


def samples_by_finger(finger: np.ndarray, usable: np.ndarray) -> list[np.ndarray]:
    """The usable samples of each finger that has several."""
    samples = np.flatnonzero(usable)
    samples = samples[np.argsort(finger[samples], kind="stable")]
    starts = np.flatnonzero(np.diff(finger[samples])) + 1
    return [own for own in np.split(samples, starts) if len(own) > 1]
