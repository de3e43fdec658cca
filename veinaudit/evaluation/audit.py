"""From trials and people to the audit's tables, findings and gate."""

from collections import defaultdict
from dataclasses import dataclass, field

import pandas as pd
from joblib import Parallel, delayed

from veinaudit.errors import InputError
from veinaudit.evaluation import rates
from veinaudit.evaluation.cohort import check_people, head_counts
from veinaudit.evaluation.measure import measure
from veinaudit.evaluation.settings import AuditSettings
from veinaudit.evaluation.trials import Trials

COUNTS = (
    "genuine impostor failed_images images subjects errors trials false_matches false_non_matches "
    "unscored_genuine unscored_impostor same_person_pairs development_genuine development_impostor"
).split()


@dataclass(frozen=True)
class Audit:
    tables: dict[str, pd.DataFrame]  # all publishable
    findings: list[str]
    gate: int  # 0: passed or not asked for; 3: failed; 4: the data cannot tell
    private: dict[str, pd.DataFrame]  # about single samples; `row` counts from 0 in the table of samples
    settings: AuditSettings
    notes: list[str] = field(default_factory=list)


def evaluate(
    trials: dict[str, Trials],
    people: pd.DataFrame | None,
    settings: AuditSettings,
    jobs: int = 1,
    *,
    paper: bool = False,
) -> Audit:
    subjects = pd.Index([s for t in trials.values() for s in t.subjects]).unique()
    people = (pd.DataFrame() if people is None else people).reindex(subjects)
    labels, notes = check_people(people, settings)
    parts = defaultdict(list)
    for method, t in trials.items():
        m = measure(method, t, labels, settings)
        for step in (
            rates.performance,
            rates.groups,
            rates.group_pairs,
            rates.failures,
            rates.identification,
            rates.remedies,
            rates.distributions,
        ):
            for name, rows in step(m):
                parts[name].append(rows)
    tables = {name: pd.concat(rows, ignore_index=True) for name, rows in parts.items()}
    tables = {name: t.astype({c: "Int64" for c in COUNTS if c in t}) for name, t in tables.items()}
    tables["cohort"] = head_counts(labels)
    return Audit(tables, [], 0, {}, settings, notes)
