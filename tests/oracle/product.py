"""The oracle's only contact with veinaudit: a study goes in, and plain rows come out."""

from collections import namedtuple
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from oracle.cases import LISTS, MATRICES, cell_of, columns_of, pairs_of
from veinaudit.comparisons import stream, trials
from veinaudit.comparisons.pairs import Direction, Split
from veinaudit.comparisons.trials import listed_trials, matrix_trials
from veinaudit.config.audit import AuditSettings
from veinaudit.evaluation.audit import evaluate
from veinaudit.evaluation.counting import histograms, meetings
from veinaudit.evaluation.counting import people as person_counts
from veinaudit.evaluation.tables import contrasts
from veinaudit.replication.analysis import replicate

Published = namedtuple("Published", "tables gate")  # each table is a list of dicts, with None for empty


def run_audit(study, shuffles=199):
    case = study.case
    people = pd.DataFrame.from_dict(study.people, orient="index") if case.attributes else None
    build = from_list if case.form in LISTS else from_matrix
    with pytest.MonkeyPatch.context() as patch:
        if case.streamed:
            patch.setattr(trials, "CHUNK", 300)
            patch.setattr(stream, "KEPT", 0)
            patch.setattr(person_counts, "MAX_PAIRED", 0)
            patch.setattr(histograms, "THINNING", 1)
        every_score = 4 * max(len(each.scores) for each in study.matchers)
        patch.setattr(histograms, "EDGES", 16 if case.coarse else max(histograms.EDGES, every_score))
        patch.setattr(contrasts, "MAX_SHUFFLES", shuffles)
        if not case.shuffled:
            patch.setattr(contrasts, "DEALT_PEOPLE", 0)
        if not case.pairs_known:
            patch.setattr(meetings, "MAX_MEETINGS", 0)
        methods = {each.name: with_sample_columns(case, build(case, each), each) for each in study.matchers}
        audited = {"attributes": case.attributes} if case.settings.get("adjust_for") else {}
        analyse = replicate if case.paper else evaluate
        audit = analyse(methods, people, AuditSettings(**case.settings, **audited))
    assert not set(audit.tables) & set(audit.private)
    # What is pooled for the public, the ages among it, is counted again in test_pooling.py.
    # `strata` is the part of `all_strata` that may be published.
    every = audit.full | audit.private
    tables = {name: plain_rows(table) for name, table in every.items() if name not in ("ages", "strata")}
    return Published(tables, audit.gate)


def frame_of(case, whose, owners):
    return pd.DataFrame({c: [cell_of(case, c, owner) for owner in owners] for c in columns_of(case, whose)})


def with_sample_columns(case, built, matcher):
    built = replace(built, sample_columns=frame_of(case, "sample", matcher.samples))
    return built if matcher.captures is None else replace(built, captures=pd.DataFrame(matcher.captures))


def plain_rows(table):
    rows = table.to_dict("records")
    return [{name: None if pd.isna(cell) or cell == "" else cell for name, cell in r.items()} for r in rows]


def precision(case):
    return np.float32 if case.single_precision else np.float64


def from_matrix(case, matcher):
    size = len(matcher.samples)
    samples = pd.DataFrame(matcher.samples)[["subject", "finger"]]
    # Cells that no protocol reads get a score that would show if one did.
    matrix = np.full((size, size), 99, precision(case))
    for (reference, probe), score in matcher.scores.items():
        matrix[reference, probe] = score
        if case.form in ("symmetric", "full", "fvc", "development"):
            matrix[probe, reference] = score
    if case.form == "upper":
        matrix[np.tri(size, dtype=bool)] = np.nan
    if case.form == "lower":
        matrix = matrix.T
    if case.form in MATRICES:
        return matrix_trials(matrix, samples, distances=case.distances)
    finger = samples.groupby(["subject", "finger"]).ngroup().to_numpy()
    splits = []
    for split in matcher.splits:
        marks = [mask(rows, size) for rows in (split.references, split.probes, split.impostors)]
        direction = Direction.UPPER if split.order == "unordered" else Direction(split.order)
        splits.append(Split(split.name, finger, *marks, direction))
    return matrix_trials(matrix, samples, splits, mask(matcher.failed, size), distances=case.distances)


def mask(rows, size):
    return np.isin(np.arange(size), list(rows))


def from_list(case, matcher):
    samples = pd.DataFrame(matcher.samples)
    named = case.form not in ("list of fingers", "list of labels")
    samples = samples.assign(sample=[f"sample{row}" for row in samples.index]).drop(columns="number")
    if not named:
        samples = samples[["subject", "finger"] if case.form == "list of fingers" else ["subject"]]
    row = samples.groupby(list(samples), sort=False).ngroup().to_numpy()
    pairs = pd.DataFrame(pairs_of(matcher, matcher.splits[0])).sample(frac=1, random_state=0)
    scores = pairs.score.to_numpy(precision(case))
    chunk = (row[pairs.reference], row[pairs.probe], scores, pairs.genuine.to_numpy())
    samples = samples.drop_duplicates(ignore_index=True)
    listed = listed_trials(samples, chunk, has_samples=named, distances=case.distances)
    sides = [
        (matcher.samples[i], matcher.samples[j]) for i, j in zip(pairs.reference, pairs.probe, strict=True)
    ]
    return replace(listed, pair_columns=frame_of(case, "pair", sides))
