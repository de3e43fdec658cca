"""A run's trials as bob.bio.base's CSV, with a companion file for all that the CSV cannot hold."""

import hashlib
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv
from pydantic import BaseModel

from veinaudit.comparisons.pairs import SAME_PERSON, Direction, Pairs
from veinaudit.comparisons.scores.accounts import Account
from veinaudit.comparisons.scores.formats import ScoreFile
from veinaudit.comparisons.stream import Stream
from veinaudit.comparisons.trials import ABSENT, Trials, finger_numbers, listed_trials
from veinaudit.config.audit import AuditSettings
from veinaudit.config.base import plain
from veinaudit.datasets.dataset import Dataset
from veinaudit.errors import DamageError
from veinaudit.outcomes import Note, Topic
from veinaudit.runs.record import Versioned
from veinaudit.spreadsheets import defuse

Columns = dict[str, list[Any]]

OwnPair = tuple[int, int, float | None]  # of one person's different fingers, which bob would call impostors
HEAD = 200  # bytes


class ExportedSplit(BaseModel):
    file: str
    digest: str  # of that CSV
    direction: Direction
    own_pairs: list[OwnPair]


class Companion(Versioned):
    """`METHOD.json`. Its columns follow the samples, which the CSV names by their row."""

    method: str
    synthetic: bool
    settings: dict[str, Any]
    splits: list[ExportedSplit]  # the evaluation's, then any development split
    single_precision: bool
    samples: Columns
    failed: list[bool]
    people: Columns
    sample_columns: Columns
    captures: Columns | None = None


class Export(NamedTuple):
    scores: ScoreFile
    settings: dict[str, Any]  # those of the run's audit


def write_export(
    method: str, trials: Trials, dataset: Dataset, settings: AuditSettings, path: Path
) -> list[Path]:
    """Write one method's audited pairs and their companion, and give the CSV files."""
    splits = {path: trials}
    if trials.development:
        splits[path.with_name(f"{path.stem}-dev.csv")] = trials.development
    failed = np.logical_or.reduce([split.failed for split in splits.values() if split.failed is not None])
    companion = Companion(
        method=method,
        synthetic=dataset.synthetic,
        settings=plain(settings),
        splits=[_write_split(method, split, dataset, settings, file) for file, split in splits.items()],
        single_precision=trials.precision is np.float32,
        samples=_as_lists(dataset.samples[["subject", "finger"]]),
        failed=failed.tolist(),
        people=_as_lists(dataset.people.rename_axis("subject").reset_index()),
        sample_columns=_as_lists(dataset.sample_columns),
        captures=None if trials.captures is None else _as_lists(trials.captures),
    )
    path.with_suffix(".json").write_bytes(companion.encode())
    return list(splits)


def _write_split(
    method: str, trials: Trials, dataset: Dataset, settings: AuditSettings, path: Path
) -> ExportedSplit:
    """To bob, equal subject ids mean genuine, so those name fingers. `person` names people."""
    samples = dataset.samples
    finger = np.char.add("finger", trials.finger.astype(str))
    row = np.arange(len(samples))
    labels = {"subject_id": finger, "template_id": row, "key": row, "person": samples["subject"]}
    attributes = dataset.people.reindex(samples["subject"]).set_axis(samples.index)
    attributes = attributes.join(dataset.sample_columns.drop(columns=attributes.columns, errors="ignore"))
    fields = pd.DataFrame(labels | {"finger": finger, "sample": row})
    fields = fields.join(attributes.drop(columns=fields.columns, errors="ignore")).map(defuse)
    by_sample = pa.Table.from_pandas(fields, preserve_index=False)
    constants = {"method": method} | ({"data": "synthetic"} if dataset.synthetic else {})

    own_pairs: list[OwnPair] = []
    with pa.output_stream(str(path)) as file:
        for step in Stream(trials, settings.same_person_impostors):
            for pairs in (step.scored, step.unscored):
                own = pairs.take(pairs.kind == SAME_PERSON)
                scores = [None if np.isnan(score) else score for score in own.score.tolist()]
                own_pairs += zip(own.reference.tolist(), own.probe.tolist(), scores, strict=True)
                table = _bob_table(pairs.take(pairs.kind != SAME_PERSON), by_sample, constants)
                pyarrow.csv.write_csv(table, file, pyarrow.csv.WriteOptions(include_header=file.tell() == 0))
    return ExportedSplit(
        file=path.name, digest=_digest(path), direction=trials.direction, own_pairs=own_pairs
    )


def _bob_table(pairs: Pairs, by_sample: pa.Table, constants: dict[str, str]) -> pa.Table:
    columns: dict[str, pa.Array] = {}
    for side, rows in (("probe", pairs.probe), ("bio_ref", pairs.reference)):
        columns |= {f"{side}_{name}": by_sample[name].take(rows) for name in by_sample.column_names}
    columns |= {name: pa.repeat(value, len(pairs.score)) for name, value in constants.items()}
    return pa.table(columns | {"score": pairs.score})


def _as_lists(table: pd.DataFrame) -> Columns:
    return table.astype(object).where(table.notna(), None).to_dict("list")


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def read_export(source: object) -> Export | None:
    """An export, as its run had it. None unless it is one of our CSV files, with its companion."""
    if not isinstance(source, Path) or source.suffix != ".csv":
        return None
    beside = source.with_suffix(".json")
    if not (beside.is_file() and source.is_file() and _is_exported(source)):
        return None
    remedy = f"Give `veinaudit export` again, or delete {beside.name} to audit the CSV as it stands."
    companion = Companion.read(beside, remedy)
    # The first may have been renamed along with its companion.
    files = [source, *(source.with_name(split.file) for split in companion.splits[1:])]
    for file, split in zip(files, companion.splits, strict=True):
        if not file.is_file() or _digest(file) != split.digest:
            raise DamageError(f"{file} is not as it was exported. {remedy}")
    trials, *development = (
        _read_split(*each, companion) for each in zip(files, companion.splits, strict=True)
    )
    captures = (
        None
        if companion.captures is None
        else pd.DataFrame(companion.captures).fillna(np.nan).infer_objects()
    )
    trials = replace(
        trials,
        development=development[0] if development else None,
        captures=captures,
        sample_columns=pd.DataFrame(companion.sample_columns),
    )
    own_pairs = len(companion.splits[0].own_pairs)
    text = (
        f"Scores: {trials.size - own_pairs:,} rows that veinaudit exported. The JSON file beside them "
        f"gave the run's settings, its people and {own_pairs:,} pairs of one person's different fingers."
    )
    people = pd.DataFrame(companion.people).set_index("subject")
    accounts = {companion.method: Account(trials.size, "pair")}
    notes = [Note(text, Topic.READING)]
    return Export(
        ScoreFile({companion.method: trials}, people, notes, accounts, companion.synthetic),
        companion.settings,
    )


def _is_exported(path: Path) -> bool:
    """By either file's own marks, since one may be damaged."""
    with path.open("rb") as table, path.with_suffix(".json").open("rb") as companion:
        return b'"probe_key","probe_person"' in table.read(HEAD) or b'"own_pairs"' in companion.read()


def _read_split(path: Path, split: ExportedSplit, companion: Companion) -> Trials:
    columns = ["bio_ref_sample", "probe_sample", "score"]
    table = pyarrow.csv.read_csv(path, convert_options=pyarrow.csv.ConvertOptions(include_columns=columns))
    listed = np.vstack([table.to_pandas().to_numpy(float), np.array(split.own_pairs, float).reshape(-1, 3)])
    reference, probe = listed[:, :2].astype(int).T
    scores = listed[:, 2].astype(np.float32 if companion.single_precision else float)
    samples = pd.DataFrame(companion.samples)
    finger = finger_numbers(samples)
    pairs = (reference, probe, scores, finger[reference] == finger[probe])
    trials = listed_trials(samples, pairs, has_samples=True, direction=split.direction)
    return replace(trials, failed=np.array(companion.failed) & (trials.person != ABSENT), foreign=False)
