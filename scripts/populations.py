"""Populations whose true error rates are known, to draw studies from: real score sets, and models."""

from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.optimize import brentq
from scipy.special import ndtr

import veinaudit
from veinaudit.commands.experiment import reopen
from veinaudit.comparisons.pairs import GENUINE, SAME_PERSON
from veinaudit.comparisons.stream import Stream
from veinaudit.runs.folder import RunFolder

ALL_PAIRS_UP_TO = 60  # people. Of a larger study's impostor pairs, a random sample is scored:
MAX_PAIRS = 400_000
SAMPLES = 4  # of each person in the models
RARE = 0.02


class Draw(NamedTuple):
    """One study's pairs."""

    reference: np.ndarray  # the person
    probe: np.ndarray
    scores: np.ndarray  # [system, pair]
    rare: np.ndarray  # by person

    @property
    def genuine(self) -> np.ndarray:
        return self.reference == self.probe


class Population:
    """`shift` makes a group's scores worse. `system` picks one of several matchers.

    `kept` is the share of a real set's impostor pairs that a study scores.
    """

    rare_impostor: float = 0

    def fmr(self, threshold: float, shift: float = 0, system: int = 0) -> float:
        raise NotImplementedError

    def fnmr(self, threshold: float, shift: float = 0, system: int = 0) -> float:
        raise NotImplementedError

    def draw(self, people: int, rng: np.random.Generator, kept: float | None = None) -> Draw:
        raise NotImplementedError

    @cache  # noqa: B019 (a population lives as long as the script)
    def threshold(self, point: str, system: int = 0) -> float:
        kind, _, target = point.partition("=")
        excess = {
            "eer": lambda t: self.fmr(t, 0, system) - self.fnmr(t, 0, system),
            "fmr": lambda t: self.fmr(t, 0, system) - float(target),
            "fnmr": lambda t: float(target) - self.fnmr(t, 0, system),
        }
        return brentq(excess[kind], -50, 50, xtol=1e-10)

    def measure(self, name: str, system: int = 0) -> float:
        """The true value of a column of `performance`."""
        if name == "eer":
            threshold = self.threshold("eer", system)
            return (self.fmr(threshold, 0, system) + self.fnmr(threshold, 0, system)) / 2
        metric, _, kind, target = name.split("_")
        return getattr(self, metric)(self.threshold(f"{kind}={target}", system), 0, system)

    @cache  # noqa: B019
    def shift_for(self, metric: str, ratio: float, point: str) -> float:
        """The shift that multiplies a rate by `ratio`. 0 if the population makes no such error."""
        threshold = self.threshold(point)
        if not getattr(self, metric)(threshold):
            return 0.0

        def excess(shift: float) -> float:
            """Half the people get the shift, which raises the threshold. A mixed pair gets half of it."""
            shifts = (0, shift / 2, shift / 2, shift)
            raised = brentq(
                lambda t: np.mean([self.fmr(t, each) for each in shifts]) - self.fmr(threshold), -50, 50
            )
            return self.fmr(raised, shift) - ratio * self.fmr(raised)

        if metric == "fmr":
            return brentq(excess, 0, 10)
        return brentq(lambda shift: self.fnmr(threshold, shift) - ratio * self.fnmr(threshold), 0, 50)


@dataclass(frozen=True, eq=False)
class Scored(Population):
    """People are drawn with replacement, and two copies of one person are never compared."""

    whole: Draw

    @cached_property
    def _sorted(self) -> list[np.ndarray]:
        genuine = self.whole.genuine
        return [np.sort(self.whole.scores[:, chosen]) for chosen in (~genuine, genuine)]

    def fmr(self, threshold: float, shift: float = 0, system: int = 0) -> float:
        scores = self._sorted[0][system]
        return 1 - np.searchsorted(scores, threshold - shift, "right") / len(scores)

    def fnmr(self, threshold: float, shift: float = 0, system: int = 0) -> float:
        scores = self._sorted[1][system]
        return np.searchsorted(scores, threshold + shift, "right") / len(scores)

    def draw(self, people: int, rng: np.random.Generator, kept: float | None = None) -> Draw:
        reference, probe, scores, rare = self.whole
        drawn = rng.integers(len(rare), size=people)
        copies = np.bincount(drawn, minlength=len(rare))
        rows = np.flatnonzero((copies > 0)[reference] & (copies > 0)[probe])
        genuine = reference[rows] == probe[rows]
        of_probe = np.where(genuine, 1, copies[probe[rows]])
        versions = copies[reference[rows]] * of_probe
        repeats = versions
        if kept is None:
            kept = 1 if people <= ALL_PAIRS_UP_TO else MAX_PAIRS / versions[~genuine].sum()
        if is_sampled := kept < 1:
            repeats = np.where(genuine, versions, rng.poisson(kept * versions))
        rows, genuine, of_probe, versions = (
            each.repeat(repeats) for each in (rows, genuine, of_probe, versions)
        )
        version = np.arange(len(rows)) - (repeats.cumsum() - repeats).repeat(repeats)
        if is_sampled:
            version = np.where(genuine, version, rng.integers(versions))
        start = copies.cumsum() - copies
        name = rng.permutation(people)  # so that the first so many are a random group
        first = name[start[reference[rows]] + version // of_probe]
        second = np.where(genuine, first, name[start[probe[rows]] + version % of_probe])
        return Draw(first, second, scores[:, rows], np.zeros(people, bool))


@dataclass(frozen=True)
class Model(Population):
    """A score is unit noise plus effects of its two people and its two samples. All pairs are compared."""

    separation: float
    person: float = 0  # deviation of a person's effect on impostor scores; twice that on genuine scores
    sample: float = 0
    rare_impostor: float = 0  # the extra effects of one person in fifty
    rare_genuine: float = 0

    def fmr(self, threshold: float, shift: float = 0, system: int = 0) -> float:
        deviation = np.sqrt(1 + 2 * self.person**2 + 2 * self.sample**2)
        shares = np.array([(1 - RARE) ** 2, 2 * RARE * (1 - RARE), RARE**2])
        return shares @ ndtr((np.arange(3) * self.rare_impostor + shift - threshold) / deviation)

    def fnmr(self, threshold: float, shift: float = 0, system: int = 0) -> float:
        deviation = np.sqrt(1 + 4 * self.person**2 + 2 * self.sample**2)
        means = self.separation - shift - np.array([0, self.rare_genuine])
        return np.array([1 - RARE, RARE]) @ ndtr((threshold - means) / deviation)

    def draw(self, people: int, rng: np.random.Generator, kept: float | None = None) -> Draw:
        rare = rng.random(people) < (RARE if self.rare_impostor else 0)
        lamb = rng.normal(0, self.person, people) + self.rare_impostor * rare
        goat = rng.normal(0, 2 * self.person, people) + self.rare_genuine * rare
        sample = rng.normal(0, self.sample, people * SAMPLES)
        first, second = sample_pairs(people)
        reference, probe = first // SAMPLES, second // SAMPLES
        means = np.where(reference == probe, self.separation - goat[probe], lamb[reference] + lamb[probe])
        scores = means + sample[first] + sample[second] + rng.normal(size=len(first))
        return Draw(reference, probe, scores[None], rare)


@cache
def sample_pairs(people: int) -> tuple[np.ndarray, ...]:
    return np.triu_indices(people * SAMPLES, 1)


MODELS = {
    "independent pairs": Model(5),
    "mild person effects": Model(5.5, person=0.2),
    "strong person and sample effects": Model(7, person=0.5, sample=0.4),
    "2% cause most errors": Model(6.2, person=0.1, rare_impostor=1.5, rare_genuine=3.3),
}
REAL = ("voice-scores", "face-scores", "volunteers-64", "demo")


@cache
def population(name: str, data: Path, work: Path) -> Population:
    """The two sets of images are scored into `work`, unless they are there."""
    if name in MODELS:
        return MODELS[name]
    if name == "voice-scores":
        table = pd.read_csv(data / name / "scores.csv.gz")
        speakers = [table[column].str.split("/").str[0] for column in ("ref_file", "com_file")]
        return _scored(*speakers, [table["sc"]])
    if name == "face-scores":
        table = pd.read_csv(data / name / "scores.csv.gz")
        return _scored(table["reference_subject"], table["probe_subject"], [-table["vgg"], -table["bupt"]])
    folder = RunFolder(work / name)
    if not folder.is_finished and name == "demo":
        veinaudit.demo(folder.path, quiet=True)
    elif not folder.is_finished:
        veinaudit.run(data / name / "manifest.csv", folder.path, methods=["mc", "pc"], quiet=True)
    trials = reopen(folder).trials()
    mc, pc = (Stream(trials[method], same_person_impostors=False).kept.scored for method in ("mc", "pc"))
    counted = mc.kind != SAME_PERSON
    assert np.array_equal((mc.reference_person == mc.probe_person)[counted], mc.kind[counted] == GENUINE)
    return _scored(
        mc.reference_person[counted], mc.probe_person[counted], [mc.score[counted], pc.score[counted]]
    )


def _scored(reference: pd.Series, probe: pd.Series, systems: list) -> Scored:
    person, names = pd.factorize(np.append(reference, probe))
    first, second = person.reshape(2, -1)
    order = np.lexsort([second, first])
    scores = np.array(systems, float)[:, order]
    return Scored(Draw(first[order], second[order], scores, np.zeros(len(names), bool)))
