"""Somebody's matrices of scores, with the tables that name their rows and columns."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from veinaudit.comparisons.matrices import Matrix, open_array
from veinaudit.comparisons.pairs import Direction, Split
from veinaudit.comparisons.scores.accounts import Account
from veinaudit.comparisons.scores.evidence import FEW, look_genuine, refuse_failure_code
from veinaudit.comparisons.scores.formats import Inputs, ScoreFile, ScoreFormat
from veinaudit.comparisons.scores.identifiers import refuse_finger_ids, split_subjects
from veinaudit.comparisons.trials import LABELS, finger_numbers, matrix_trials
from veinaudit.datasets.dataset import listed_attributes
from veinaudit.datasets.labels import join_hands, loose_id, one_spelling
from veinaudit.datasets.samples import NO_FINGERS, Listing, read_sample_list
from veinaudit.datasets.tables import table_name
from veinaudit.errors import InputError, refuse
from veinaudit.outcomes import Note, Topic

MATRIX_OPTIONS = {"distances", "failed_score", "score", "subject_part", "subject_pattern", "finger_pattern"}
FORMS = {
    Direction.UPPER: "Each pair counts once, from the upper triangle.",
    Direction.LOWER: "Each pair counts once, from the lower triangle.",
    Direction.ORDERED: "It is not symmetric, so each pair of samples counts in both directions.",
}


def read_matrices(
    sources: dict[str, np.ndarray | Path],
    layout: str,
    inputs: Inputs,
    format: ScoreFormat,
    keep: Sequence[str],
) -> ScoreFile:
    """`sources` has each method's matrix. The rest is as for `read_scores`."""
    if inputs.samples is None:
        raise InputError("A score matrix needs a table with a row for each of its rows: give --samples.")
    unused = format.model_fields_set - MATRIX_OPTIONS
    if unused or inputs.impostors is not None:
        raise InputError(
            f"{', '.join(sorted(unused)) or 'impostors'} applies to a list of scores, not to a matrix."
        )
    tables = [table for table in (inputs.samples, inputs.probe_samples) if table is not None]
    listings = [read_sample_list(table) for table in tables]
    for table, listing in zip(tables, listings, strict=True):
        refuse(table_name(table), listing.problems)
    if _is_one_set(listings, sources):
        del listings[1]
    name = " and ".join(dict.fromkeys(map(table_name, tables)))
    listed, rows, columns, spoofs = _samples(listings, name, format)
    people, varying, problems = collected = listed_attributes(listed, keep)
    refuse(name, problems)
    samples = listed.filter(["subject", *LABELS]).reset_index(drop=True)

    trials, accounts, notes = {}, {}, []
    for method, source in sources.items():
        matrix = Matrix(source, rows, columns, format.failure_codes)
        _check_shape(matrix, len(listings))
        split = _split(matrix, finger_numbers(samples), spoofs, is_square=len(listings) == 1)
        _check_scores(matrix, split, table_name(inputs.scores), format, is_square=len(listings) == 1)
        found = matrix_trials(matrix, samples, [split], distances=format.distances)
        trials[method] = replace(found, foreign=True, sample_columns=varying.reset_index(drop=True))
        accounts[method] = _account(matrix, split)
        form = (
            FORMS[split.direction] if len(listings) == 1 else "Rows are references, and columns are probes."
        )
        notes.append(
            Note(f"Scores: a {len(rows):,} by {len(columns):,} matrix in {layout}. {form}", Topic.READING)
        )
    for title, listing in zip(("Samples", "Probe samples"), listings, strict=False):
        notes += [*listing.reading(title, collected.roles), *listing.notes]
    if "finger" not in samples:
        notes.append(NO_FINGERS)
    synthetic = any(listing.synthetic for listing in listings)
    return ScoreFile(trials, people.table, notes + people.notes, accounts, synthetic)


def _is_one_set(listings: list[Listing], sources: dict[str, np.ndarray | Path]) -> bool:
    """Two tables that are alike name the same samples if the scores are symmetric."""
    if len(listings) < 2 or not listings[0].table.equals(listings[1].table):
        return False
    size = len(listings[0].table)
    return all(Matrix.square(source, size).direction().symmetric for source in sources.values())


def _samples(
    listings: list[Listing], name: str, format: ScoreFormat
) -> tuple[pd.DataFrame, np.ndarray, np.ndarray, np.ndarray]:
    """The distinct samples, those of the rows and of the columns, and which are spoofs."""
    if len({"finger" in listing.table for listing in listings}) > 1:
        raise InputError(f"Only one of {name} names the fingers. Give them in both.")
    listed = split_subjects(pd.concat([listing.table for listing in listings]).fillna(""), format)
    if len(listings) > 1:  # a spreadsheet may have changed one table's spelling
        for label in listed.columns.intersection(["subject", "finger"]):
            if all(
                each.table[label].nunique() == each.table[label].map(loose_id).nunique() for each in listings
            ):
                listed[label] = one_spelling(listed[label], loose_id)
        listed = join_hands(listed)
    refuse_finger_ids(listed, format, name)

    sample = np.arange(len(listed), dtype=np.int32)
    sizes = [len(listing.table) for listing in listings]
    if len(listings) > 1 and (names := _whole_names(listed, sizes[0])) is not None:
        sample = pd.factorize(listed["subject"] + "/" + names)[0].astype(np.int32)
    is_first = ~pd.Series(sample).duplicated().to_numpy()
    spoofs = np.concatenate([listing.spoofs for listing in listings])
    return listed[is_first], sample[: sizes[0]], sample[-sizes[-1] :], spoofs[is_first]


def _whole_names(listed: pd.DataFrame, rows: int) -> pd.Series | None:
    """Names by which one sample can be known in both tables. Mere numbers may be each table's own."""
    for column in listed.columns.intersection(["path", "sample"]):
        names = listed[column]
        if (
            names.iloc[:rows].is_unique
            and names.iloc[rows:].is_unique
            and not names.str.fullmatch(r"\d*").any()
        ):
            return names
    return None


def _check_shape(matrix: Matrix, tables: int) -> None:
    shape = open_array(matrix.source).shape
    listed = (len(matrix.rows), len(matrix.columns))
    if shape == listed:
        return
    if tables == 1:
        cause = f"The score matrix has shape {shape} and the table has {listed[0]:,} samples."
        raise InputError(
            f"{cause} --samples names its rows, and --probe-samples its columns if those are others."
        )
    advice = "Exchange the two." if shape == listed[::-1] else "Each needs a row for each."
    raise InputError(
        f"The score matrix has shape {shape}, but --samples names {listed[0]:,} rows and --probe-samples "
        f"{listed[1]:,} columns. {advice}"
    )


def _split(matrix: Matrix, finger: np.ndarray, spoofs: np.ndarray, is_square: bool) -> Split:
    references, probes = (
        np.isin(np.arange(len(finger)), axis) & ~spoofs for axis in (matrix.rows, matrix.columns)
    )
    direction = matrix.direction() if is_square else Direction.ORDERED
    return Split("all", finger, references, probes, np.ones(len(finger), bool), direction)


def _check_scores(matrix: Matrix, split: Split, name: str, format: ScoreFormat, is_square: bool) -> None:
    pairs = matrix.survey(split)
    refuse_failure_code(pairs, name, format)
    if not is_square or split.direction.symmetric:
        return
    sign = -1.0 if format.distances else 1.0
    diagonal, scores = sign * matrix.diagonal(), sign * pairs.score
    has_no_others = len(np.unique(split.finger)) == len(split.finger) and len(np.unique(diagonal)) >= FEW
    if has_no_others or look_genuine(diagonal, scores[pairs.same_finger], scores[~pairs.same_finger]):
        raise InputError(
            f"The diagonal of {name} scores like genuine pairs, so its columns seem to be other samples than "
            "its rows. Name them with --probe-samples, which may be the same table. If the diagonal does "
            "hold each sample against itself, give both options one table with a column `path`."
        )


def _account(matrix: Matrix, split: Split) -> Account:
    total = len(matrix.rows) * len(matrix.columns)
    live = int(split.references.sum()) * int(split.probes.sum())
    selves = int(np.count_nonzero(split.references & split.probes))
    other_triangle = (live - selves) // 2 if split.direction.symmetric else 0
    return Account(total, "cell", spoofs=total - live, repeats=other_triangle, self_comparisons=selves)
