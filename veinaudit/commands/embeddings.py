"""Embeddings from any network, scored by cosine and audited like every other method."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from veinaudit.commands.audit import PeopleTable, add_people
from veinaudit.commands.experiment import Experiment, settle
from veinaudit.commands.study import audit_and_publish
from veinaudit.config.settings import SCORING_SETTINGS, refuse_unused, resolve
from veinaudit.datasets.dataset import Dataset, Source, load_samples
from veinaudit.datasets.labels import natural
from veinaudit.errors import InputError
from veinaudit.recognition.embeddings import cosine_method, embedding_templates
from veinaudit.recognition.scoring import check_room, score_method
from veinaudit.recognition.selection import check_name
from veinaudit.runs.digests import digest
from veinaudit.runs.folder import RunFolder
from veinaudit.runs.result import Result
from veinaudit.runs.workers import start_workers


def run_embeddings(
    embeddings: np.ndarray,
    manifest: Source,
    out: Path | str,
    *,
    name: str = "cosine",
    subjects: Source | None = None,
    subject_column: str | None = None,
    config: Path | str | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    quiet: bool = False,
    **options: Any,
) -> Result:
    """Score embeddings by their cosine, and audit the errors.

    Parameters
    ----------
    embeddings : (samples, dimensions) array
        A row that is all zero or not finite is a failure to acquire.
    manifest : path or DataFrame
        With a row for each embedding, in the same order. It needs no paths.
    out : path
        The folder to write to.
    name : str
        What the tables call the method.
    subjects, subject_column, config, jobs, scheduler, quiet
        As for `run`.
    **options
        `protocol`, and any setting of the audit.

    Returns
    -------
    Result
    """
    vectors = np.asarray(embeddings)
    check_name(name)
    settings = resolve(config, options | {"methods": [name]})
    refuse_unused(settings, SCORING_SETTINGS - {"methods", "protocol"})
    dataset, spoofs = load_samples(manifest, settings.named_attributes)
    size = len(spoofs)
    if vectors.ndim != 2 or len(vectors) != size or vectors.dtype.kind not in "fiu":
        raise InputError(
            f"Give a row of numbers for each of the {size:,} samples, not shape {vectors.shape}."
        )
    if subjects is not None:
        table = PeopleTable(subjects, subject_column)
        people, notes = add_people(dataset.people, table, list(dataset.people.index), settings)
        dataset = replace(dataset, people=people, notes=dataset.notes + notes)
    dataset, vectors = _in_order(dataset, vectors, np.flatnonzero(~spoofs))
    samples = pd.concat([dataset.samples, dataset.sample_columns], axis=1)
    settings, protocol = settle(dataset, settings)
    templates = embedding_templates(vectors)
    input_digest = digest(templates.keys, samples.drop(columns="path").to_csv(), dataset.people.to_csv())

    folder = RunFolder(out)
    with folder.claim() as draft, start_workers(jobs, quiet, scheduler) as workers:
        check_room(folder, len(vectors), [name])
        scores = score_method(cosine_method(name), templates, protocol.cells, draft, workers)
        experiment = Experiment(dataset, settings, {name: scores}, "embeddings, scored by cosine")
        return audit_and_publish(experiment.study(input_digest), draft, workers)


def _in_order(dataset: Dataset, vectors: np.ndarray, rows: np.ndarray) -> tuple[Dataset, np.ndarray]:
    """Sorted by label, and then by content, so that the order of rows cannot change a protocol's pairs.

    `rows` are those of the samples in `vectors`.
    """
    samples, vectors = dataset.samples, vectors[rows]
    labels = [[natural(cell) for cell in row] for row in samples.to_numpy()]
    order = sorted(samples.index, key=lambda row: (labels[row], vectors[row].tobytes()))
    samples = samples.iloc[order].reset_index(drop=True)
    numbers = samples.groupby(["subject", "finger", "session"]).cumcount() + 1
    samples = samples.mask(samples == "").fillna({"session": "1", "sample": numbers.astype("str")})
    samples.insert(0, "path", [f"embeddings[{row}]" for row in rows[order]])
    columns = dataset.sample_columns.iloc[order].reset_index(drop=True)
    return replace(dataset, name="embeddings", samples=samples, sample_columns=columns), vectors[
        order
    ].astype(float)
