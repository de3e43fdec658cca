"""How often the audit's intervals hold the truth, how wide they are, and how often its tests raise an alarm.

Studies are drawn from the populations in populations.py, and go through the audit's own code. Prints the
tables of docs/coverage.md. The numbers of runs are fixed here, and no setting gets more for missing.
"""

import argparse
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from dataclasses import replace
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd
from coverage_tables import SUMMARIES
from joblib import Parallel, delayed
from populations import MODELS, REAL, SAMPLES, Draw, Population, population, sample_pairs

from veinaudit.comparisons.pairs import Direction
from veinaudit.comparisons.trials import Trials, listed_trials
from veinaudit.config.audit import AuditSettings
from veinaudit.errors import InputError
from veinaudit.evaluation.cohort import Cohort
from veinaudit.evaluation.counting.measure import Measured, measure
from veinaudit.evaluation.inference.intervals import ALPHA
from veinaudit.evaluation.strata import find_strata
from veinaudit.evaluation.tables import performance
from veinaudit.evaluation.tables.adjusted import adjusted
from veinaudit.evaluation.tables.comparisons import comparisons
from veinaudit.evaluation.tables.contrasts import contrast_groups
from veinaudit.evaluation.tables.differentials import differentials
from veinaudit.evaluation.tables.plan import plan_study
from veinaudit.evaluation.tables.rows import assemble

RUNS = 300  # of each setting,
LONG_RUNS = 150  # or of one that takes long: 300 people and more, or a plan
PEOPLE = (30, 60, 120, 300)
FACES = (1000, 2000, 4000)  # each is in only a few pairs
POINTS = ("fmr=0.01", "fmr=0.001", "eer")
MAIN = POINTS[0]
MEASURES = {"eer": "EER", "fnmr_at_fmr_0.01": "FNMR at a target", "fnmr_at_fmr_0.001": "FNMR at a target"}
NONE_RARE = ", with no rare person"
WORSE_SHARE = 0.4  # of the people: the group in which a gap is planted
TWIN_NOISE = (
    0.4  # of the impostors' deviation: how far two equally good systems differ, by pair and by person
)
QUALITY_GAP = 0.8  # between the groups, in deviations of an image's quality
QUALITY_EFFECT = 0.7  # of one such deviation on a genuine score, in the impostors' deviations
PILOT = 200  # people

Outcome = tuple[str, str, float]  # a measure, the case that it is for, and its value in one run


def groups_of(people: int, share: float = WORSE_SHARE) -> pd.DataFrame:
    worse = np.arange(people) < round(share * people)
    return pd.DataFrame({"group": pd.Categorical(np.where(worse, "worse", "better"))})


def trials_of(draw: Draw, scores: np.ndarray) -> Trials:
    people = len(draw.rare)
    listed = (draw.reference, draw.probe, scores, draw.genuine)
    samples = pd.DataFrame({"subject": np.arange(people)})
    trials = listed_trials(samples, listed, has_samples=False, direction=Direction.UPPER)
    return replace(
        trials, subjects=np.arange(people), person=np.arange(people, dtype=np.int32), foreign=False
    )


def measured(
    trials: Trials, labels: pd.DataFrame, points: tuple, name: str = "m", **more: object
) -> Measured:
    settings = AuditSettings(operating_points=points, findings_point=points[0], **more)
    return measure(
        name, trials, Cohort(labels, pd.DataFrame(), []), settings, find_strata(trials, labels, settings)
    )


def planted(draw: Draw, labels: pd.DataFrame, metric: str, shift: float) -> np.ndarray:
    """The first system's scores, made worse for one group."""
    worse = (labels["group"] == "worse").to_numpy(float)
    if metric == "fnmr":
        return draw.scores[0] - shift * draw.genuine * worse[draw.probe]
    return draw.scores[0] + shift * ~draw.genuine * (worse[draw.reference] + worse[draw.probe]) / 2


def judged(measure: str, case: str, low: float, high: float, truth: float) -> Iterator[Outcome]:
    if not np.isnan(low + truth):
        yield f"{measure} covered", case, low <= truth <= high
        yield f"{measure} width", case, np.float64(high) / (low if "ratio" in measure else truth)


def marks(source: Population, draw: Draw, labels: pd.DataFrame) -> dict[str, str]:
    """For each group, whether it lacks the population's rare kind of person."""
    members = labels.groupby("group").indices | {"all": np.arange(len(labels))}
    return {
        group: NONE_RARE if source.rare_impostor and not draw.rare[own].any() else ""
        for group, own in members.items()
    }


def accuracy_run(source: Population, people: int, rng: np.random.Generator) -> Iterator[Outcome]:
    draw, labels = source.draw(people, rng), groups_of(people)
    [overall] = performance.performance(measured(trials_of(draw, draw.scores[0]), labels[[]], POINTS))
    for name, label in MEASURES.items():
        limits = (overall[f"{name}_low"].item(), overall[f"{name}_high"].item())
        yield from judged(label + marks(source, draw, labels)["all"], name, *limits, source.measure(name))


def groups_run(source: Population, people: int, rng: np.random.Generator) -> Iterator[Outcome]:
    """A fair system, and the same with one group's FNMR doubled."""
    draw, labels = source.draw(people, rng), groups_of(people)
    mark = marks(source, draw, labels)
    fair = measured(trials_of(draw, draw.scores[0]), labels, POINTS)
    for row in assemble(performance.groups(fair)).itertuples():
        truth = getattr(source, row.metric)(row.threshold)
        case = f"{row.operating_point} {row.group}"
        yield from judged(row.metric.upper() + mark[row.group], case, row.low, row.high, truth)

    systems = {0.0: fair}
    if shift := source.shift_for("fnmr", 2, MAIN):
        systems[shift] = measured(trials_of(draw, planted(draw, labels, "fnmr", shift)), labels, POINTS)
    for shift, system in systems.items():
        table = differentials([system], contrast_groups([system]))
        for point, threshold in zip(POINTS, system.thresholds, strict=True):
            rows = table[table["operating_point"] == point]
            for row in rows.itertuples():
                rate = getattr(source, row.metric)
                truth = np.float64(rate(threshold, shift * (row.metric == "fnmr"))) / rate(threshold)
                label = f"{row.metric.upper()} ratio" + max(mark.values())
                yield from judged(label, f"{point} {'unfair' if shift else 'fair'}", row.low, row.high, truth)
            if not shift:
                yield "false alarms", point, (rows["alarm"] | rows["near_miss_alarm"]).any()
            elif point == MAIN:
                fnmr = rows[rows["metric"] == "fnmr"]
                yield "power", "alarm", fnmr["alarm"].any()
                yield "power", "or near miss", (fnmr["alarm"] | fnmr["near_miss_alarm"]).any()


def compared(draw: Draw, systems: np.ndarray, labels: pd.DataFrame) -> pd.DataFrame:
    both = [
        measured(trials_of(draw, scores), labels, POINTS, str(name)) for name, scores in enumerate(systems)
    ]
    return comparisons(both, both[0], contrast_groups(both)).dropna(subset="low")


def paired_run(source: Population, people: int, rng: np.random.Generator) -> Iterator[Outcome]:
    """One system with two kinds of noise; and two real systems, whose true difference is known."""
    draw, labels = source.draw(people, rng), groups_of(people)
    noise = TWIN_NOISE * draw.scores[0][~draw.genuine].std()
    effects = rng.normal(0, noise / 2, (2, people))
    twins = draw.scores[0] + effects[:, draw.reference] + effects[:, draw.probe]
    table = compared(draw, twins + rng.normal(0, noise, twins.shape), labels)
    is_gap = table["attribute"] != ""
    for row in table[~is_gap].itertuples():
        yield "false alarms", row.measure, row.p_adjusted < ALPHA
    yield "false alarms", "gaps", (table["p_adjusted"][is_gap] < ALPHA).any()
    if len(draw.scores) == 2:
        for row in compared(draw, draw.scores, labels[[]]).itertuples():
            truth = source.measure(row.measure, 1) - source.measure(row.measure, 0)
            yield "coverage", row.measure, row.low <= truth <= row.high
            yield "power", row.measure, row.p_adjusted < ALPHA


def adjusted_run(source: Population, people: int, rng: np.random.Generator) -> Iterator[Outcome]:
    """One group's images are worse, and a genuine score goes by the worse of its two or by their mean."""
    draw, labels = source.draw(people, rng), groups_of(people)
    person = np.arange(people).repeat(SAMPLES)
    quality = (rng.normal(size=people)[person] + rng.normal(size=len(person))) / np.sqrt(2)
    quality -= QUALITY_GAP * (labels["group"] == "worse").to_numpy()[person]
    if source in MODELS.values():
        first, second = sample_pairs(people)
    else:
        first, second = SAMPLES * np.array(draw[:2]) + rng.integers(SAMPLES, size=(2, len(draw.probe)))
    effect = QUALITY_EFFECT * draw.scores[0][~draw.genuine].std()
    for case, combine in {"worse": np.min, "mean": np.mean}.items():
        scores = draw.scores[0] + effect * draw.genuine * combine(quality[[first, second]], axis=0)
        listed = (first, second, scores, draw.genuine)
        trials = listed_trials(
            pd.DataFrame({"subject": person}), listed, has_samples=False, direction=Direction.UPPER
        )
        trials = replace(trials, subjects=np.arange(people), person=person.astype(np.int32), foreign=False)
        trials = replace(trials, sample_columns=pd.DataFrame({"quality": quality}))
        system = measured(trials, labels, (MAIN,), adjust_for=("quality",))
        contrasts = contrast_groups([system])
        yield "crude alarms", case, differentials([system], contrasts)["alarm"].any()
        yield "false alarms", case, adjusted([system], contrasts)["alarm"].any()


def plan_run(
    source: Population, case: tuple[str, float, float], rng: np.random.Generator
) -> Iterator[Outcome]:
    """A fresh pilot, and one study of the size that it calls for."""
    metric, ratio, kept = case
    draw = source.draw(PILOT, rng, kept)
    pilot = measured(trials_of(draw, draw.scores[0]), groups_of(PILOT, 0.5), (MAIN,))
    plan = plan_study(assemble(performance.groups(pilot)), pilot.settings.main_point, ratio, 0.8)
    people = 2 * plan.set_index("metric")["people_per_group"][metric]
    draw, labels = source.draw(people, rng, kept), groups_of(people, 0.5)
    scores = planted(draw, labels, metric, source.shift_for(metric, ratio, MAIN))
    study = measured(trials_of(draw, scores), labels, (MAIN,))
    table = differentials([study], contrast_groups([study]))
    yield "people", "", people / 2
    yield "power", "", table["alarm"][table["metric"] == metric].any()


PLANS = [  # the population, then the rate, the ratio and the share of impostor pairs that are scored
    ("voice-scores", ("fnmr", 2, 1)),
    ("voice-scores", ("fnmr", 1.5, 1)),
    ("voice-scores", ("fmr", 2.5, 1)),
    ("demo", ("fnmr", 3, 0.02)),
    ("demo", ("fmr", 1.5, 0.02)),
    ("independent pairs", ("fmr", 1.5, 1)),
    ("mild person effects", ("fmr", 2, 1)),
]
STUDIES = {
    "accuracy": accuracy_run,
    "groups": groups_run,
    "paired": paired_run,
    "adjusted": adjusted_run,
    "plan": plan_run,
}


SHUFFLED = ("groups", "plan")  # shuffles have no part in what the other studies judge


def settings_of(study: str, names: list[str]) -> list[tuple]:
    if study == "plan":
        return [each for each in PLANS if each[0] in names]
    if study != "groups":  # its matchers make no false non-match
        names = [name for name in names if name != "volunteers-64"]
    return [(name, people) for name in names for people in (FACES if name == "face-scores" else PEOPLE)]


def simulate(study: str, name: str, size: object, options: argparse.Namespace) -> pd.DataFrame:
    np.seterr(all="ignore")
    source = population(name, options.data, options.work)
    rng = np.random.default_rng([options.seed, zlib.crc32(repr((study, name, size)).encode())])
    outcomes = []
    runs = LONG_RUNS if study == "plan" or size >= max(PEOPLE) else RUNS
    with ExitStack() as stack:
        if study not in SHUFFLED:  # which halves the time
            stack.enter_context(patch("veinaudit.evaluation.counting.people.MAX_PAIRED", 0))
            stack.enter_context(patch("veinaudit.evaluation.tables.contrasts.DEALT_PEOPLE", 0))
        for _ in range(options.runs or runs):
            with suppress(InputError):  # a draw without an impostor pair
                outcomes += STUDIES[study](source, size, rng)
    table = pd.DataFrame(outcomes, columns=["measure", "case", "value"]).astype({"value": float})
    found = table.groupby(["measure", "case"])["value"].agg(["mean", "median", "size"]).reset_index()
    found["value"] = found["median"].where(found["measure"].str.contains("width|people"), found["mean"])
    return found.drop(columns=["mean", "median"]).assign(study=study, population=name, people=str(size))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("studies", nargs="+", choices=STUDIES)
    parser.add_argument("--data", type=Path, required=True, help="the folder of real data")
    parser.add_argument("--work", type=Path, default=Path("out/coverage"), help="for scores and results")
    parser.add_argument("--population", action="append", choices=[*REAL, *MODELS])
    parser.add_argument("--runs", type=int, help="for a quick look")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--jobs", type=int, default=-1)
    options = parser.parse_args()
    names = options.population or [*REAL, *MODELS]
    for name in names:
        population(name, options.data, options.work)
    for study in options.studies:
        tasks = (delayed(simulate)(study, *setting, options) for setting in settings_of(study, names))
        results = pd.concat(Parallel(options.jobs)(tasks))
        results.to_csv(options.work / f"{study}.csv", index=False)
        print(*SUMMARIES[study](results), sep="\n\n", end="\n\n", flush=True)


if __name__ == "__main__":
    main()
