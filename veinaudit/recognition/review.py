"""The images that a user should look at before trusting a number, and why. Nothing here changes a score."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from enum import StrEnum
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.sparse.csgraph import connected_components
from scipy.spatial.distance import cdist

from veinaudit.matching.elastic import elastic_scores
from veinaudit.recognition.captures import Inspection
from veinaudit.recognition.intake import Intake
from veinaudit.recognition.turning import describe_turns
from veinaudit.recognition.witness import Witness, samples_by_finger

MIN_CERTAINTY = 0.96  # in drawn scenes, nine in ten of the outlines that miss a tenth of the finger have less
# An image is judged beside the data set's others, since scanners differ more than captures do.
# The limits were set on the tuning data, so that about one sound image in a hundred passes each.
BLURRED = 0.55  # of the median sharpness
OVEREXPOSED = 0.15  # of the finger, beyond the median,
OUTLYING = 3  # and by this many deviations
UNLIKE_A_FINGER = 0.5  # of the median log-odds of a finger
USUAL_SCENE = 0.6  # a frame's correlation with the usual one, from which it shows much the same
MAD_TO_DEVIATION = 1.4826
# The search for a stray sample's true finger is cut to about five seconds.
MAX_SEARCHED = 1_000_000  # pairs
MIN_GALLERY = 3  # samples of each finger
GALLERY_BLOCK = 4096  # templates in memory at once


class Problem(StrEnum):
    """An image with several is listed under the first."""

    NO_FINGER = "no finger"
    COPY = "a copy"
    MISLABELLED = "probably belongs to another label"
    OVEREXPOSED = "overexposed"
    BLURRED = "blurred"
    UNUSABLE = "unusable"
    OUTLINE = "doubtful outline"
    UNMATCHED = "matches none of its own finger"
    TWO_SETS = "its finger's samples fall into two sets"
    TURNED = "turned"  # the one that was put right


class Doubt(NamedTuple):
    sample: int
    problem: Problem
    detail: str


def review(samples: pd.DataFrame, finger: np.ndarray, intake: Intake) -> pd.DataFrame:
    """A row for each image that needs a look, indexed by its sample, with the gravest problems first."""
    inspections = intake.inspections
    doubts = [
        *_failures(intake),
        *_pictures(inspections),
        *_copies(inspections, list(samples["path"])),
        *_labels(intake.witness, finger, samples),
    ]
    doubts += _non_fingers(inspections, doubts)
    doubts = _blame_blur(inspections, doubts)
    for sample, turn in enumerate(describe_turns(inspections)):
        if turn:
            doubts.append(Doubt(sample, Problem.TURNED, f"It was put right by a change: {turn}."))
    by_sample = defaultdict(list)
    for doubt in sorted(doubts, key=lambda doubt: (list(Problem).index(doubt.problem), doubt.sample)):
        by_sample[doubt.sample].append(doubt)
    return samples.loc[list(by_sample), ["path", "subject", "finger"]].assign(
        problem=[str(found[0].problem) for found in by_sample.values()],
        detail=[" ".join(doubt.detail for doubt in found) for found in by_sample.values()],
    )


def _failures(intake: Intake) -> Iterator[Doubt]:
    for sample, image in enumerate(intake.inspections):
        failures = {method: each.failures[sample] for method, each in intake.templates.items()}
        reasons = {method: failure.reason for method, failure in failures.items() if failure}
        if image.failure:
            empty = image.failure.reason in ("no finger found", "blank image")
            problem = Problem.NO_FINGER if empty else Problem.UNUSABLE
            yield Doubt(sample, problem, f"The default pipeline cannot use it: {image.failure.reason}.")
        elif reasons:
            listed = "; ".join(f"{method}: {reason}" for method, reason in reasons.items())
            yield Doubt(sample, Problem.UNUSABLE, f"Some methods cannot use it ({listed}).")


def _pictures(inspections: Sequence[Inspection]) -> Iterator[Doubt]:
    """What shows in an image itself."""
    usable = {sample: image for sample, image in enumerate(inspections) if not image.failure}
    if not usable:
        return
    sharpness = np.median([image.quality.sharpness for image in usable.values()])
    saturations = np.array([image.quality.saturation for image in usable.values()])
    saturation = np.median(saturations)
    deviation = MAD_TO_DEVIATION * np.median(np.abs(saturations - saturation))
    most_saturation = saturation + max(OVEREXPOSED, OUTLYING * deviation)
    for sample, image in usable.items():
        if image.quality.saturation > most_saturation:
            detail = (
                f"{image.quality.saturation:.0%} of the finger is white, where {saturation:.0%} is usual."
            )
            yield Doubt(sample, Problem.OVEREXPOSED, detail)
        if image.quality.sharpness < BLURRED * sharpness:
            detail = f"Its sharpness is {image.quality.sharpness:.2g}, where {sharpness:.2g} is usual."
            yield Doubt(sample, Problem.BLURRED, detail)
        if image.certainty < MIN_CERTAINTY:
            yield Doubt(sample, Problem.OUTLINE, f"Its outline's certainty is {image.certainty:.2f}.")


def _non_fingers(inspections: Sequence[Inspection], doubts: list[Doubt]) -> list[Doubt]:
    """Images that the network did not refuse. Its unease counts only where nothing else explains it."""
    odds = {sample: image.finger_odds for sample, image in enumerate(inspections) if not image.failure}
    usual = np.median(list(odds.values()) or [0])
    unmatched = {doubt.sample for doubt in doubts if doubt.problem is Problem.UNMATCHED}
    spoilt = {doubt.sample for doubt in doubts if doubt.problem in (Problem.BLURRED, Problem.OVEREXPOSED)}
    unexplained = unmatched - spoilt
    return [
        Doubt(sample, Problem.NO_FINGER, "It does not look like a finger, but it was scored.")
        for sample, each in odds.items()
        if each < (UNLIKE_A_FINGER * usual if sample in unexplained else 0)
    ]


def _blame_blur(inspections: Sequence[Inspection], doubts: list[Doubt]) -> list[Doubt]:
    """Enough blur hides a finger from the network. The frame as a whole then still looks as usual."""
    usable = [image for image in inspections if not image.failure]
    if not usable:
        return doubts
    sharpness = np.median([image.quality.sharpness for image in usable])
    frames = np.array([image.glimpse for image in usable])

    def is_blurred(image: Inspection) -> bool:
        if not image.quality.sharpness < BLURRED * sharpness:
            return False
        # A data set may come from several scanners, so a quarter of its frames will do.
        likeness = 1 - cdist([image.glimpse], frames, "correlation")
        return bool(np.quantile(likeness, 0.75) > USUAL_SCENE)

    return [
        doubt._replace(problem=Problem.BLURRED)
        if doubt.problem is Problem.NO_FINGER and is_blurred(inspections[doubt.sample])
        else doubt
        for doubt in doubts
    ]


def first_copies(inspections: Sequence[Inspection]) -> dict[int, int]:
    """For each sample whose pixels another shares, the first sample that has them."""
    alike = defaultdict(list)
    for sample, image in enumerate(inspections):
        if image.pixels:
            alike[image.pixels].append(sample)
    return dict(sorted((sample, same[0]) for same in alike.values() if len(same) > 1 for sample in same))


def _copies(inspections: Sequence[Inspection], paths: list[str]) -> Iterator[Doubt]:
    firsts = first_copies(inspections)
    lasts = {first: sample for sample, first in firsts.items()}
    for sample, first in firsts.items():
        other = lasts[first] if sample == first else first
        yield Doubt(sample, Problem.COPY, f"It has the same pixels as {paths[other]}.")


def _labels(witness: Witness, finger: np.ndarray, samples: pd.DataFrame) -> Iterator[Doubt]:
    """What shows against the other samples."""
    strays = []
    for own in samples_by_finger(finger, witness.templates.usable):
        stack = witness.stack(own)
        scores = elastic_scores(stack, stack)
        _, sets = connected_components(scores > witness.ordinary)
        sizes = np.bincount(sets)
        if len(sizes) == 1:
            continue
        # Where two sets are the largest, either may be the wrong one.
        sound = (sizes == sizes.max()) & (np.count_nonzero(sizes == sizes.max()) == 1)
        for place in np.flatnonzero(~sound[sets]):
            sample = int(own[place])
            strays.append(sample)
            if (size := sizes[sets[place]]) == 1:
                yield Doubt(sample, Problem.UNMATCHED, "It matches no other sample of its finger.")
            else:
                detail = (
                    f"It is one of {size} samples that match none of their finger's other {len(own) - size}."
                )
                yield Doubt(sample, Problem.TWO_SETS, detail)
    for sample, other in _true_fingers(witness, finger, strays).items():
        subject, name = samples.loc[other, ["subject", "finger"]]
        yield Doubt(sample, Problem.MISLABELLED, f"It matches subject {subject}, finger {name}.")


def _true_fingers(witness: Witness, finger: np.ndarray, strays: list[int]) -> dict[int, int]:
    """For the strays that match another finger beyond any impostor, a sample of that finger."""
    candidates = pd.Series(finger)[witness.templates.usable].drop(strays)
    if not strays or candidates.empty:
        return {}
    affordable = MAX_SEARCHED // (len(strays) * candidates.nunique())
    gallery = candidates.groupby(candidates).head(max(MIN_GALLERY, affordable)).index.to_numpy()
    strays = strays[: max(1, MAX_SEARCHED // len(gallery))]
    stack = witness.stack(strays)
    blocks = np.array_split(gallery, len(gallery) // GALLERY_BLOCK + 1)
    scores = np.hstack([elastic_scores(stack, witness.stack(block)) for block in blocks])
    scores[finger[strays, None] == finger[gallery]] = 0
    return {
        stray: int(gallery[found.argmax()])
        for stray, found in zip(strays, scores, strict=True)
        if found.max() > witness.ceiling
    }
