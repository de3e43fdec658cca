"""From trials and people to the audit's tables, findings and gate."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import chain, groupby

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

from veinaudit.comparisons.trials import Trials
from veinaudit.config.audit import AuditSettings
from veinaudit.errors import InputError
from veinaudit.evaluation.cohort import USUAL, check_people, head_counts
from veinaudit.evaluation.counting.measure import Rows, measure
from veinaudit.evaluation.inference.intervals import quiet
from veinaudit.evaluation.prose import findings
from veinaudit.evaluation.tables import criteria, differentials, impossibility, rates
from veinaudit.replication.tables import paper_tables

COUNTS = (
    *("genuine", "impostor", "failed_images", "images", "subjects", "errors", "trials", "people_needed"),
    *("false_matches", "false_non_matches", "unscored_genuine", "unscored_impostor", "same_person_pairs"),
    *("development_genuine", "development_impostor"),
)
PAPER_NOTE = "The paper's tables"  # how notes on them alone begin
MAX_JOBS = 4  # each method in flight holds a few hundred megabytes


@dataclass(frozen=True)
class Audit:
    tables: dict[str, pd.DataFrame]  # all publishable
    findings: list[str]
    gate: int  # 0: passed or not asked for; 3: failed; 4: the data cannot tell
    private: dict[str, pd.DataFrame]  # about single samples; `row` counts from 0 in the table of samples
    settings: AuditSettings
    notes: list[str]  # what a reader of the findings should also know


@quiet
def _audit_method(
    method: str, trials: Trials, labels: pd.DataFrame, settings: AuditSettings, family: int
) -> tuple[list[tuple[str, Rows]], list[tuple[str, Rows]]]:
    try:
        m = measure(method, trials, labels, settings)
    except InputError as error:
        raise InputError(f"{method}: {error}") from None
    steps = [rates.performance(m), rates.groups(m), differentials.differentials(m, settings, family)]
    steps += [criteria.criteria(m, settings), impossibility.sweep(m, settings), rates.distributions(m)]
    steps += [rates.group_pairs(m), rates.failures(m), rates.identification(m), rates.remedies(m)]
    steps.append(criteria.conditional_disparity(m))
    return list(chain(*steps)), list(m.searches.private_tables(method)) if m.searches else []


def _gather(pieces: Iterable[tuple[str, Rows]]) -> dict[str, pd.DataFrame]:
    runs = defaultdict(list)
    for name, rows in pieces:
        runs[name].append(rows)
    tables = {}
    for name, parts in runs.items():
        alike = [
            (names, list(run)) for names, run in groupby(parts, key=tuple)
        ]  # methods may differ in columns
        frames = [
            pd.DataFrame({c: np.concatenate([r[c] for r in run]) for c in names}) for names, run in alike
        ]
        tables[name] = pd.concat(frames, ignore_index=True)
    return tables


def evaluate(
    trials: dict[str, Trials],
    people: pd.DataFrame | None,
    settings: AuditSettings,
    jobs: int = 1,
    *,
    paper: bool = False,
) -> Audit:
    """Audit each method's trials. `people` is indexed by subject, with a column for each attribute.

    With `paper`, the groups, impostors and operating points are those of `settings.for_paper()`, and
    the paper's tables are added.
    """
    if not trials:
        raise InputError("There are no scores to audit.")
    subjects = pd.Index(np.concatenate([t.subjects for t in trials.values()])).unique()
    people = pd.DataFrame() if people is None else people.set_axis(people.index.astype(str))
    if not people.index.is_unique:
        raise InputError("The table of people lists a subject more than once.")
    if len(people.columns) and not subjects.isin(people.index).any():
        raise InputError("No subject in the scores is in the table of people. Index it by subject.")
    people = people.reindex(subjects)
    if paper:
        settings, people = settings.for_paper(), people.filter(USUAL)
    labels, notes = check_people(people, settings)
    cohort = head_counts(labels)
    family = differentials.family_size(cohort, len(trials))

    workers = min(len(trials), MAX_JOBS, jobs if jobs > 0 else MAX_JOBS)
    results = Parallel(workers, backend="threading")(
        delayed(_audit_method)(method, part, labels, settings, family) for method, part in trials.items()
    )
    tables = _gather(chain(*(public for public, _ in results))) | {"cohort": cohort}
    tables["curves"] = tables["curves"].dropna().reset_index(drop=True)
    tables["differentials"] = differentials.correct(tables.get("differentials"), settings.band)
    tables = {name: t.astype({c: "Int64" for c in COUNTS if c in t}) for name, t in tables.items()}
    if "impossibility" in tables:
        tables["impossibility"]["conclusion"] = findings.conclusions(tables, settings)
    gate = 0
    if settings.max_ratio is not None:
        gate, tables["gate"] = differentials.gate(
            tables["differentials"], cohort, settings.main_point, settings.max_ratio
        )
    if paper:
        first = next(iter(trials.values()))
        images = float(np.sum(first.person >= 0)) if first.has_samples else np.nan
        tables |= paper_tables(tables, people, labels, images, settings)
        if "region" in labels and "European" not in set(labels["region"]):
            notes.append(f"{PAPER_NOTE} count everybody as non-European: no region is in `paper.european`.")
        if absent := [name for name in USUAL if name not in labels]:
            notes.append(f"{PAPER_NOTE} lack {' and '.join(absent)}: the people have no column of that name.")
    notes += [*dict.fromkeys(note for t in trials.values() for note in t.notes), *findings.cautions(tables)]
    private = _gather(chain(*(listed for _, listed in results)))
    return Audit(tables, findings.findings(tables, settings, gate), gate, private, settings, notes)
