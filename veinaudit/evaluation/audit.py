"""From trials and people to the audit's tables, findings and gate."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

from veinaudit.comparisons.trials import Trials, share_subjects
from veinaudit.config.audit import AuditSettings
from veinaudit.datasets.people import MIN_PEOPLE
from veinaudit.errors import InputError
from veinaudit.evaluation.cohort import Cohort, group_cohort
from veinaudit.evaluation.counting.measure import Measured, measure
from veinaudit.evaluation.inference.intervals import allow_undefined
from veinaudit.evaluation.inference.people import PersonCounts
from veinaudit.evaluation.pooling import Published, nothing_published, pool_cohort
from veinaudit.evaluation.prose.cautions import FULL_TABLES, SOME_STRATA, TOO_FEW, cautions
from veinaudit.evaluation.prose.conflict import conclusions
from veinaudit.evaluation.prose.findings import findings
from veinaudit.evaluation.strata import Strata, find_strata
from veinaudit.evaluation.tables import (
    adjusted,
    captures,
    comparisons,
    concentration,
    criteria,
    distributions,
    impossibility,
    performance,
    remedies,
    samples,
)
from veinaudit.evaluation.tables.cohort import head_counts
from veinaudit.evaluation.tables.contrasts import Contrasts, contrast_groups
from veinaudit.evaluation.tables.differentials import differentials, release_gate
from veinaudit.evaluation.tables.rows import Rows, assemble
from veinaudit.evaluation.tables.stated import stated_groups
from veinaudit.evaluation.tables.strata import all_strata, public_strata
from veinaudit.outcomes import Gate, Note

MAX_JOBS = 4  # each method in flight holds a few hundred megabytes

# Each table has its function's name, and is left out if that yields no rows. These take one method's counts,
METHOD_TABLES = (
    performance.performance,
    performance.operating_points,
    performance.groups,
    performance.group_eer,
    performance.group_pairs,
    distributions.curves,
    distributions.score_summary,
    distributions.score_histogram,
    samples.failures,
    samples.data_checks,
    samples.identification,
    captures.error_vs_discard,
    captures.doubtful_images,
    remedies.group_thresholds,
    remedies.referrals,
    criteria.conditional_disparity,
    concentration.concentration,
)
# as do these, which name people and so are not published,
PRIVATE_TABLES = (samples.suspect_pairs, samples.unmatched_samples, concentration.error_makers, all_strata)
# and these take one attribute's stated groups.
ATTRIBUTE_TABLES = (
    criteria.parity,
    criteria.gaps,
    criteria.criteria,
    criteria.indices,
    impossibility.sweep,
    impossibility.impossibility,
)


@dataclass(frozen=True)
class Audit:
    settings: AuditSettings
    # These can be published.
    tables: dict[str, pd.DataFrame]
    findings: list[str]
    notes: list[Note]
    gate: Gate
    labels: pd.DataFrame  # each person's groups, as the tables have them
    published: Published  # for whatever else is published about these people
    # These describe single people.
    full: dict[str, pd.DataFrame]  # the tables before any pooling; `tables` itself if there was none
    private: dict[str, pd.DataFrame]  # a column `row` counts from 0 in the table of samples
    people: pd.DataFrame  # everybody who takes part, with their attributes as given
    counts: dict[str, PersonCounts]  # the same people's errors, by method, at the operating points


class _Tabulated(NamedTuple):
    tables: dict[str, pd.DataFrame]
    private: dict[str, pd.DataFrame]
    gate: Gate
    methods: list[Measured]


def evaluate(
    trials: dict[str, Trials],
    people: pd.DataFrame | None,
    settings: AuditSettings,
    jobs: int = 1,
    beside: Published | None = None,
) -> Audit:
    """Audit each method's trials. Nothing is written or drawn.

    Parameters
    ----------
    trials : dict of Trials
        By the name of the method.
    people : DataFrame or None
        Indexed by subject, with a column for each attribute.
    settings : AuditSettings
    jobs : int
        How many methods are audited at once.
    beside : Published, optional
        From another audit of these trials that is published with this one.
    """
    if not trials:
        raise InputError("There are no scores to audit.")
    settings.check_baseline(trials)
    subjects, trials = share_subjects(trials)
    people = _people_of(subjects, people)
    first = next(iter(trials.values()))  # all methods have the same captures and sample columns
    person = _owners(trials, len(subjects))
    cohort = group_cohort(people, first.sample_columns, person, settings)
    strata = {method: find_strata(each, people, settings) for method, each in trials.items()}
    full, private, gate, methods = _tabulate(trials, cohort, person, strata, settings, jobs)
    counts = {each.method: each.counts for each in methods}

    populations = [
        np.ones(len(subjects), bool),
        *(people for each in methods for people in _populations(each)),
    ]
    published = nothing_published(person, populations)
    if beside:
        published = published._replace(
            groups=beside.groups, populations=[*published.populations, *beside.populations]
        )
    genuine = full["groups"].query("metric == 'fnmr'")
    public, published = pool_cohort(cohort, published, thin=set(genuine.attribute[genuine.trials.isna()]))
    tables = full
    notes = list(public.notes)
    if public is not cohort:
        tables, _, _, methods = _tabulate(trials, public, person, strata, settings, jobs)
        notes.append(FULL_TABLES)
    by_stratum, published = public_strata(methods, published)
    if by_stratum:
        tables["strata"] = assemble(by_stratum)
    if settings.adjust_for and len(tables.get("strata", ())) < len(private.get("all_strata", ())):
        notes.append(SOME_STRATA)
    rest_on = [members.sum() for members in populations]
    rest_on += [each.overall.tally.same_person_match_rate().people.max() for each in methods]
    if first.has_people and any(0 < size < MIN_PEOPLE for size in rest_on):
        notes.append(TOO_FEW)

    # In any split, since no image is to be changed unannounced.
    turned = 0 if first.captures is None else first.captures["turned"].sum()
    return Audit(
        settings=settings,
        tables=tables,
        findings=findings(tables, settings, gate, turned, full),
        notes=notes + cautions(tables),
        gate=gate,
        labels=public.labels,
        published=published,
        full=full,
        private=private,
        people=people,
        counts=counts,
    )


def _owners(trials: dict[str, Trials], people: int) -> np.ndarray:
    """The person of each sample, or ABSENT. If samples have no attributes, one stands for each person."""
    if not len(next(iter(trials.values())).sample_columns.columns):
        return np.arange(people)
    return np.maximum.reduce([each.person for each in trials.values()])


def _populations(measured: Measured) -> list[np.ndarray]:
    """For each rate, the people who have a part in it. A group's rate is about those alone."""
    trials, counts, searches = measured.trials, measured.counts, measured.searches
    populations = [kind.trials[:, 0] > 0 for kind in (counts.genuine, counts.probing, counts.involved)]
    if searches and searches.are_representative():
        people = np.arange(len(trials.subjects))
        populations += [
            np.isin(people, trials.person[probes]) for probes in (searches.complete(), searches.mated())
        ]
    return [trials.takes_part, *populations]


def _tabulate(
    trials: dict[str, Trials],
    cohort: Cohort,
    person: np.ndarray,
    strata: dict[str, list[Strata]],
    settings: AuditSettings,
    jobs: int,
) -> _Tabulated:
    """Every table, by these groups."""
    first = next(iter(trials.values()))
    parallel = Parallel(min(len(trials), jobs, MAX_JOBS), backend="threading")
    methods = parallel(
        delayed(_measure)(method, each, cohort, settings, strata[method]) for method, each in trials.items()
    )
    contrasts = contrast_groups(methods, min(jobs, MAX_JOBS))
    by_method = parallel(delayed(_method_rows)(measured, contrasts) for measured in methods)
    tables = _assemble_all(chain.from_iterable(by_method))
    private = {
        name: tables.pop(name) for name in (table.__name__ for table in PRIVATE_TABLES) if name in tables
    }
    tables["cohort"] = head_counts(cohort, person)
    if not first.has_people:  # its two stand-ins are too few for any interval, and are not to be counted
        tables = {name: _without_head_counts(table) for name, table in tables.items()}
    if first.captures is not None:
        tables["quality"] = assemble(captures.quality(first, first.captures, cohort))
    tables |= _across_methods(methods, contrasts, settings)
    if "impossibility" in tables:
        tables["impossibility"]["conclusion"] = conclusions(tables, settings)
    gate = Gate.PASSED
    if settings.max_ratio is not None:
        gate, tables["gate"] = release_gate(tables, settings.main_point, settings.max_ratio)
    return _Tabulated(tables, private, gate, methods)


@allow_undefined
def _across_methods(
    methods: list[Measured], contrasts: list[Contrasts], settings: AuditSettings
) -> dict[str, pd.DataFrame]:
    tables = {"differentials": differentials(methods, contrasts)}
    if len(methods) > 1:
        baseline = next((each for each in methods if each.method == settings.baseline), methods[0])
        tables["comparisons"] = comparisons.comparisons(methods, baseline, contrasts)
        tables["ranking"] = comparisons.ranking(methods)
    if (table := adjusted.adjusted(methods, contrasts)) is not None:
        tables["adjusted"] = table
    return tables


def _without_head_counts(table: pd.DataFrame) -> pd.DataFrame:
    return table.assign(subjects=pd.Series(pd.NA, table.index, "Int64")) if "subjects" in table else table


def _people_of(subjects: pd.Index, people: pd.DataFrame | None) -> pd.DataFrame:
    if people is None:
        return pd.DataFrame(index=subjects)
    people = people.set_axis(people.index.astype(str))
    if not people.index.is_unique:
        raise InputError("The table of people lists a subject more than once.")
    if len(people.columns) and not subjects.isin(people.index).any():
        raise InputError("No subject in the scores is in the table of people. Index it by subject.")
    return people.reindex(subjects)


@allow_undefined
def _measure(
    method: str, trials: Trials, cohort: Cohort, settings: AuditSettings, strata: list[Strata]
) -> Measured:
    try:
        return measure(method, trials, cohort, settings, strata)
    except InputError as error:
        raise InputError(f"{method}: {error}") from None


@allow_undefined
def _method_rows(measured: Measured, contrasts: list[Contrasts]) -> list[tuple[str, Rows]]:
    named = [
        (table.__name__, rows) for table in (*METHOD_TABLES, *PRIVATE_TABLES) for rows in table(measured)
    ]
    for groups in stated_groups(measured, contrasts):
        named += [(table.__name__, rows) for table in ATTRIBUTE_TABLES for rows in table(groups)]
    return named


def _assemble_all(named_rows: Iterable[tuple[str, Rows]]) -> dict[str, pd.DataFrame]:
    parts = defaultdict(list)
    for name, rows in named_rows:
        parts[name].append(rows)
    return {name: assemble(each) for name, each in parts.items()}
