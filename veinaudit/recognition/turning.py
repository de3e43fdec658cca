"""Putting mirrored and inverted files right, by how they match the other samples of their finger.

This uses the labels. So a sample is turned only on a score that no impostor pair reaches, or wrong labels
and hard pairs would get several chances to match, and flatter the error rates.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from veinaudit.preprocess.layout import HALF_TURN, Turn
from veinaudit.recognition.captures import GLIMPSE, Inspection
from veinaudit.recognition.templates import Templates
from veinaudit.recognition.witness import MIRRORINGS, Witness, mirrored_scores, samples_by_finger

TURNS = (*MIRRORINGS, *(turn | Turn.INVERT for turn in MIRRORINGS))
ADVANTAGE = 1.2  # a turned pair must score this many times what it does as stored
# Which of two matching sets stays as it is. The log of its size counts 1, and these are round figures.
LIKENESS_WEIGHT = 5  # for the correlation of its frames with the data set's usual one
NEGATIVE_WEIGHT = 0.5  # against the network's log-odds that they are negatives
ALREADY_TURNED = 0.01  # what an image counts that the network had to turn


class Linked(NamedTuple):
    """Samples that match each other once each has made its turn."""

    samples: list[int]
    turns: list[Turn]

    def keeping(self, turn: Turn) -> "Linked":
        """The same links, with the samples that had this turn left as they are."""
        return Linked(self.samples, [each ^ turn for each in self.turns])


def find_turns(
    witness: Witness,
    negatives: Callable[[list[int]], Templates],
    finger: np.ndarray,
    inspections: Sequence[Inspection],
) -> list[Turn]:
    """The turn that each sample needs, beyond what the network made.

    Parameters
    ----------
    witness : Witness
    negatives : callable
        Gives the witness's templates of some samples, inverted.
    finger : (samples,) int array
        Equal numbers mark samples of one finger.
    inspections : sequence of Inspection
    """
    linked: list[Linked] = []
    unsettled = []
    for samples in samples_by_finger(finger, witness.templates.usable):
        stack = witness.stack(samples)
        scores = mirrored_scores(stack, stack)
        sets = _link(samples, scores, witness.ceiling)
        if len(sets) == 1:
            linked += sets
        else:
            unsettled.append((samples, scores, sets))

    # Inverting takes a new extraction, so it is tried only outside each finger's largest set.
    strays = [sample for *_, sets in unsettled for other in sets[1:] for sample in other.samples]
    inverted = negatives(strays)
    templates = {
        sample: inverted.load(place) for place, sample in enumerate(strays) if not inverted.failures[place]
    }
    for samples, scores, _ in unsettled:
        more = np.zeros_like(scores)
        if tried := [place for place, sample in enumerate(samples) if sample in templates]:
            stack = np.array([templates[sample] for sample in samples[tried]])
            more[:, tried] = mirrored_scores(stack, witness.stack(samples))
        linked += _link(samples, np.concatenate([scores, more]), witness.ceiling)

    turns = [Turn.NONE] * len(finger)
    for each in _anchor(linked, inspections):
        for sample, turn in zip(*each, strict=True):
            turns[sample] = turn
    return turns


def _link(samples: np.ndarray, scores: np.ndarray, ceiling: float) -> list[Linked]:
    """One finger's samples in sets, largest first, each grown by its strongest match (Prim's algorithm).

    `scores` is [turn, sample, sample], for the first few of TURNS.
    """
    scores = np.maximum(scores, scores.transpose(0, 2, 1))
    scores[1:][scores[1:] < ADVANTAGE * scores[0]] = 0
    best_turn = scores.argmax(axis=0)
    strength = scores.max(axis=0)
    outside = list(range(len(samples)))
    sets = []
    while outside:
        turns = {outside.pop(0): Turn.NONE}
        while outside:
            inside = list(turns)
            links = strength[np.ix_(inside, outside)]
            if links.max() <= ceiling:
                break
            row, column = np.unravel_index(links.argmax(), links.shape)
            member, newcomer = inside[row], outside.pop(column)
            turns[newcomer] = turns[member] ^ TURNS[best_turn[member, newcomer]]
        sets.append(Linked(samples[list(turns)].tolist(), list(turns.values())))
    return sorted(sets, key=lambda each: -len(each.samples))


def _anchor(linked: list[Linked], inspections: Sequence[Inspection]) -> list[Linked]:
    """Matching tells only how samples lie to each other. Keep those that lie as the data set's others do."""
    if not any(any(each.turns) for each in linked):
        return []
    standing = usually_stands(inspections)

    def glimpses(each: Linked) -> np.ndarray:
        frames = [np.reshape(inspections[sample].glimpse, GLIMPSE[::-1]) for sample in each.samples]
        return np.array(
            [_standardised(turn.apply(frame)) for frame, turn in zip(frames, each.turns, strict=True)]
        )

    def merit(each: Linked, usual: np.ndarray) -> float:
        kept = [inspections[sample] for sample, turn in zip(*each, strict=True) if not turn]
        size = sum(ALREADY_TURNED if image.turn or image.transposed != standing else 1 for image in kept)
        negative = np.mean(
            [_negative_odds(inspections[sample], turn) for sample, turn in zip(*each, strict=True)]
        )
        return np.log(size) + LIKENESS_WEIGHT * np.mean(glimpses(each) * usual) - NEGATIVE_WEIGHT * negative

    def best(each: Linked, usual: np.ndarray) -> Linked:
        choices = [each.keeping(turn) for turn in dict.fromkeys(each.turns)]
        return choices[0] if len(choices) == 1 else max(choices, key=lambda choice: merit(choice, usual))

    linked = [best(each, np.zeros(GLIMPSE[::-1])) for each in linked]
    usual = _standardised(np.concatenate([glimpses(each) for each in linked]).mean(axis=0))
    return [best(each, usual) for each in linked]


def _negative_odds(image: Inspection, turn: Turn) -> float:
    """The network's log-odds that an image is a negative once it has made this further turn."""
    return -image.inverted_odds if Turn.INVERT in image.turn ^ turn else image.inverted_odds


def _standardised(frame: np.ndarray) -> np.ndarray:
    return (frame - frame.mean()) / (frame.std() + 1e-6)


def usually_stands(inspections: Sequence[Inspection]) -> bool:
    usable = [image for image in inspections if not image.failure]
    return 2 * sum(image.transposed for image in usable) > len(usable)


def describe_turns(inspections: Sequence[Inspection]) -> list[str]:
    """How each image was changed, unlike the data set's usual one; "" if it was not."""
    standing = usually_stands(inspections)
    descriptions = []
    for image in inspections:
        mirrors = len(image.turn & HALF_TURN)
        words = []
        if image.transposed != standing and not image.failure:
            words.append("quarter turn")
            mirrors = 1 - mirrors % 2  # a transposition is a quarter turn and a mirror
        if mirrors:
            words.append("mirror" if mirrors == 1 else "half turn")
        if Turn.INVERT in image.turn:
            words.append("inversion")
        descriptions.append(" and ".join(words))
    return descriptions
