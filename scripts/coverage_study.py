"""How often the audit's 95% intervals cover the truth, and how often a fair system raises an alarm.

Scores are simulated from models whose true error rates have a closed form, and go through the audit's
own code. Prints the tables of docs/coverage.md, and exits with 1 if any setting misses its target.
"""

import argparse
import sys
from collections import defaultdict
from dataclasses import dataclass, replace
from functools import cache
from itertools import product

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from scipy.optimize import brentq
from scipy.special import ndtr

from veinaudit.comparisons.pairs import Split
from veinaudit.comparisons.trials import matrix_trials
from veinaudit.config.audit import AuditSettings
from veinaudit.evaluation.cohort import Cohort, group_people
from veinaudit.evaluation.counting.measure import measure
from veinaudit.evaluation.inference.intervals import ALPHA, Interval, allow_undefined
from veinaudit.evaluation.inference.rates import equal_error_rate
from veinaudit.evaluation.inference.significance import holm
from veinaudit.evaluation.tables.cohort import head_counts
from veinaudit.evaluation.tables.differentials import compare_groups, family_size

PEOPLE = (6, 12, 24, 60, 120, 200)
SAMPLES = 4  # of each person
RARE = 0.02
PENALTY = (
    0.4  # what an unfair system adds to the small group's impostor scores and takes from its genuine ones
)
COVERAGE, ALARMS = 0.90, 0.06
MAX_BATCHES = 8


@dataclass(frozen=True)
class Model:
    """A score is unit noise plus effects of its two people and its two samples."""

    separation: float
    person: float = 0  # deviation of a person's effect on impostor scores; twice that on genuine scores
    sample: float = 0
    rare_impostor: float = 0  # the extra effects of one person in fifty
    rare_genuine: float = 0

    def fmr(self, threshold: float, penalty: float = 0) -> float:
        deviation = np.sqrt(1 + 2 * self.person**2 + 2 * self.sample**2)
        shares = np.array([(1 - RARE) ** 2, 2 * RARE * (1 - RARE), RARE**2])
        return shares @ ndtr((np.arange(3) * self.rare_impostor + penalty - threshold) / deviation)

    def fnmr(self, threshold: float, penalty: float = 0) -> float:
        deviation = np.sqrt(1 + 4 * self.person**2 + 2 * self.sample**2)
        means = self.separation - penalty - np.array([0, self.rare_genuine])
        return np.array([1 - RARE, RARE]) @ ndtr((threshold - means) / deviation)

    @cache  # noqa: B019 (the models live as long as the script)
    def eer(self, penalty: float = 0) -> float:
        return self.fmr(brentq(lambda t: self.fmr(t, penalty) - self.fnmr(t, penalty), -20, 20), penalty)

    def scores(self, penalty: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        n = len(penalty)
        lamb = rng.normal(0, self.person, n) + self.rare_impostor * (rng.random(n) < RARE) + penalty / 2
        goat = rng.normal(0, 2 * self.person, n) + self.rare_genuine * (rng.random(n) < RARE) + penalty
        person, sample = np.repeat(np.arange(n), SAMPLES), rng.normal(0, self.sample, n * SAMPLES)
        means = np.where(
            person[:, None] == person, self.separation - goat[person], lamb[person, None] + lamb[person]
        )
        return np.triu(means + sample[:, None] + sample + rng.normal(size=means.shape), 1)


MODELS = {
    "independent pairs": Model(5),
    "mild person effects": Model(5.5, person=0.2),
    "strong person and sample effects": Model(7, person=0.5, sample=0.4),
    "2% of people cause most errors": Model(6.2, person=0.1, rare_impostor=1.5, rare_genuine=3.3),
}
# More than the FMR interval allows for. It is reported to show where that allowance ends.
BEYOND = {"2% of people cause nearly all errors": Model(8, person=0.1, rare_impostor=2.2, rare_genuine=6)}


@allow_undefined
def simulate(
    model: Model, people: int, runs: int, rng: np.random.Generator, found: dict[tuple, list]
) -> None:
    """Audit `runs` fair systems and as many unfair ones. Outcomes go to (measure, threshold, case)."""
    fixed = brentq(lambda t: model.fmr(t) - 0.001, -20, 20)
    settings = AuditSettings(operating_points=("fmr=0.01", "fmr=0.001", "eer"), threshold=fixed)
    kinds = ["fitted", "fitted", "fitted", "fixed"]
    subjects = np.arange(people).astype(str)
    small, tiny = (np.arange(people) < max(3, round(share * people)) for share in (0.4, 0.1))
    table = pd.DataFrame(
        {"gender": np.where(small, "small", "large"), "region": tiny[::-1].astype(str)}, subjects
    )
    cohort = Cohort(group_people(table, settings)[0], pd.DataFrame(), [])
    family = family_size(head_counts(cohort, np.arange(people)), 1)
    samples, every = pd.DataFrame({"subject": np.repeat(subjects, SAMPLES)}), np.ones(people * SAMPLES, bool)
    split = Split("all", np.repeat(np.arange(people), SAMPLES), every, every, every)

    def record(key: tuple, interval: Interval, truth: float) -> None:
        found[key].append(interval.low <= truth <= interval.high)

    for penalty in (0, PENALTY) * runs:
        trials = matrix_trials(model.scores(penalty * small, rng), samples, [split])
        trials = replace(trials, has_samples=False)  # which skips the searches
        m = measure("m", trials, cohort, settings)
        gender, region = m.attributes
        groups = {"60%": (gender, 0, 0), "40%": (gender, 1, penalty)}
        if not penalty:
            groups |= {"all": (m.overall, 0, 0), "10%": (region, 1, 0)}
        for group, (by, g, shift) in groups.items():
            eer = equal_error_rate(by.at_own_eer.fmr[g, 0], by.at_own_eer.fnmr[g, 0])
            record(("EER", "fitted", (penalty, group)), eer, model.eer(shift))
            for metric, rate in by.at_points.by_metric().items():
                limits = rate[g].interval()
                for k, t in enumerate(m.thresholds):
                    record(
                        (metric.upper(), kinds[k], (penalty, group, k)),
                        limits.at(k),
                        getattr(model, metric)(t, shift),
                    )
        rows = list(compare_groups(m, family))
        for k, t in enumerate(m.thresholds):
            for part in rows[:2]:
                metric = part["metric"][0]
                truth = getattr(model, metric)(t, penalty) / getattr(model, metric)(t)
                limits = Interval(part["ratio"][k], part["low"][k], part["high"][k])
                record(
                    (f"{metric.upper()} ratio", kinds[k], (penalty, k)),
                    limits,
                    truth if part["group"][0] == "small" else 1 / truth,
                )
            alarm = (holm(np.array([part["p_value"][k] for part in rows])) < ALPHA).any()
            found["power" if penalty else "false alarms", kinds[k], (k,)].append(alarm)


def misses(measure: str, share: float) -> bool:
    return share > ALARMS if measure == "false alarms" else measure != "power" and share < COVERAGE


def study(name: str, people: int, runs: int, seed: int) -> list[dict]:
    """A setting that misses by no more than the simulation's own noise gets more runs, all of which count."""
    model, rng = (MODELS | BEYOND)[name], np.random.default_rng([seed, people, *name.encode()])
    found = defaultdict(list)
    for batch in range(1, MAX_BATCHES + 1):
        simulate(model, people, runs, rng, found)
        shares = {key: np.mean(hits) for key, hits in found.items()}
        gaps = [min(abs(s - ALARMS), abs(s - COVERAGE)) for key, s in shares.items() if misses(key[0], s)]
        if not gaps or max(gaps) > 1 / np.sqrt(batch * runs):  # over three standard errors
            break
    setting = {"model": name, "people": people, "runs": batch * runs}
    return [
        setting | {"measure": m, "threshold": t, "case": c, "share": s} for (m, t, c), s in shares.items()
    ]


def summary(results: pd.DataFrame, by: str) -> str:
    """The worst case in each cell, as a Markdown table."""
    worst = results.groupby([by, "measure"], sort=False).share.agg(["min", "max"]).unstack()
    table = worst["min"][["FMR", "FNMR", "FMR ratio", "FNMR ratio", "EER"]].assign(
        **{"False alarms": worst["max"]["false alarms"]}
    )
    lines = [
        f"| {name} | " + " | ".join(f"{share:.1%}".replace("nan%", "–") for share in row) + " |"
        for name, row in table.iterrows()
    ]
    return "\n".join(
        [f"| {by.capitalize()} | {' | '.join(table)} |", "|---|" + "--:|" * table.shape[1], *lines, ""]
    )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--runs", type=int, default=200, help="fair systems a setting, and as many unfair ones"
    )
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--jobs", type=int, default=-1)
    parser.add_argument("--csv", help="write every setting's result here")
    options = parser.parse_args()
    settings = product(MODELS | BEYOND, PEOPLE)
    tasks = (delayed(study)(*setting, options.runs, options.seed) for setting in settings)
    results = pd.DataFrame([row for rows in Parallel(options.jobs, verbose=11)(tasks) for row in rows])
    if options.csv:
        results.to_csv(options.csv, index=False)
    within = results[results.model.isin(MODELS)]
    print(*(summary(within, by) for by in ("model", "people", "threshold")), sep="\n")
    print(
        "Beyond what the intervals allow for:",
        summary(results[results.model.isin(BEYOND)], "people"),
        sep="\n",
    )
    power = within[(within.measure == "power") & (within.case == (0,))]
    print("Alarms for an unfair system at fmr=0.01:")
    print(power.pivot(index="model", columns="people", values="share").map("{:.0%}".format).to_string())
    missed = within[list(map(misses, within.measure, within.share))]
    print(f"\nMissed:\n{missed.to_string()}" if len(missed) else "\nEvery setting meets its target.")
    return int(len(missed) > 0)


if __name__ == "__main__":
    sys.exit(main())
