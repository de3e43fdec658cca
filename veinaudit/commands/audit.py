"""Audits of scores that exist already: a finished run's, or anybody's."""

import hashlib
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from veinaudit.commands.experiment import reopen
from veinaudit.commands.study import Study, audit_and_publish
from veinaudit.comparisons.score_files import ScoreFile, ScoreFormat, read_scores
from veinaudit.comparisons.trials import matrix_trials
from veinaudit.config.base import plain, validated
from veinaudit.config.settings import SCORING_SETTINGS, Settings, differences, refuse_unused, resolve
from veinaudit.datasets.dataset import Source, load_samples
from veinaudit.datasets.people import People, read_people
from veinaudit.errors import InputError
from veinaudit.outcomes import Note
from veinaudit.report import Context
from veinaudit.runs.digests import digest
from veinaudit.runs.folder import RunFolder
from veinaudit.runs.result import Result
from veinaudit.runs.workers import start_workers


def audit(
    scores: Source | np.ndarray,
    out: Path | str,
    *,
    subjects: Source | None = None,
    samples: Source | None = None,
    config: Path | str | None = None,
    paper_tables: bool = False,
    jobs: int | None = None,
    quiet: bool = False,
    **options: Any,
) -> Result:
    """Audit scores that exist already, of any modality.

    Parameters
    ----------
    scores : path, DataFrame or array
        A finished run, whose settings carry over; a list of comparisons; or a square matrix.
    out : path
        The folder to write to. It may be the run itself.
    subjects : path or DataFrame, optional
        A table of people.
    samples : path or DataFrame, optional
        For a matrix: a row for each of its rows, with `subject` and perhaps `finger`.
    config, paper_tables, jobs, quiet
        As for `run`.
    **options
        Any setting of the audit, and any field of `ScoreFormat` to say how a list is laid out.

    Returns
    -------
    Result

    Raises
    ------
    InputError
        If the scores, the settings or the folder cannot be used.
    """
    folder = RunFolder(out)
    layout = {name: options.pop(name, None) for name in ScoreFormat.model_fields}
    layout = {name: value for name, value in layout.items() if value is not None}
    source = RunFolder(scores) if isinstance(scores, Path | str) and Path(scores).is_dir() else None
    in_place = source is not None and folder.path.exists() and folder.path.samefile(source.path)
    if folder.holds_scores and not in_place:
        raise InputError(
            f"{out} holds a run, which an audit of other scores would replace. Choose another folder."
        )
    if source is None:
        study = _foreign_study(
            scores, samples, subjects, resolve(config, options), validated(ScoreFormat, layout)
        )
    elif layout or samples is not None:
        raise InputError(
            "A run describes its own scores. Leave out the options that name columns or samples."
        )
    else:
        study = _study_of_run(source, subjects, config, options, in_place)
    with folder.claim() as draft, start_workers(jobs, quiet) as workers:
        if in_place:
            draft.keep_review()
        return audit_and_publish(study, draft, workers, paper_tables)


def _study_of_run(
    run: RunFolder,
    subjects: Source | None,
    config: Path | str | None,
    options: dict[str, Any],
    in_place: bool,
) -> Study:
    experiment = reopen(run)
    settings = resolve(config, options, base=plain(experiment.settings))
    changed = differences(settings, experiment.settings, SCORING_SETTINGS - {"methods"})
    if not set(settings.methods) <= set(experiment.scores):
        changed.append("method")
    if changed:
        raise InputError(f"{run} was scored with another {changed[0]}. Use `run` to change that.")
    dataset = experiment.dataset
    if subjects is not None:
        people, notes = add_people(dataset.people, subjects, list(dataset.people.index), settings)
        dataset = replace(dataset, people=people, notes=dataset.notes + notes)
    input_digest = digest(run.record().input_digest, dataset.people.to_csv())
    return replace(experiment, dataset=dataset, settings=settings).study(input_digest, keep_scores=in_place)


def _foreign_study(
    scores: Source | np.ndarray,
    samples: Source | None,
    subjects: Source | None,
    settings: Settings,
    layout: ScoreFormat,
) -> Study:
    refuse_unused(settings, SCORING_SETTINGS)
    source = Path(scores) if isinstance(scores, str) else scores
    synthetic = False
    if isinstance(source, np.ndarray) or (isinstance(source, Path) and source.suffix == ".npy"):
        (trials, people, notes), synthetic = _read_matrix(source, samples, layout, settings)
    elif samples is not None:
        raise InputError("--samples goes with a .npy matrix. A list of scores names its own subjects.")
    else:
        trials, people, notes = read_scores(source, layout, settings.named_attributes)
    if subjects is not None:
        everyone = dict.fromkeys(subject for each in trials.values() for subject in each.subjects)
        people, more_notes = add_people(people, subjects, list(everyone), settings)
        notes = notes + more_notes
    return Study(
        trials=trials,
        people=people,
        settings=settings.audit,
        context=Context(synthetic=synthetic, notes=notes),
        recorded_settings=plain(settings.audit),  # no method, preset or protocol of ours made these scores
        input_digest=digest(_content(source), None if people is None else people.to_csv()),
        score_format=plain(layout),
    )


def _read_matrix(
    matrix: np.ndarray | Path, samples: Source | None, layout: ScoreFormat, settings: Settings
) -> tuple[ScoreFile, bool]:
    """The scores, and whether their samples are marked as synthetic."""
    if samples is None:
        raise InputError("A score matrix needs a table with a row for each of its rows: give --samples.")
    if unused := layout.model_fields_set - {"distances"}:
        raise InputError(f"{', '.join(sorted(unused))} applies to a list of scores, not to a matrix.")
    dataset = load_samples(samples, settings.named_attributes)
    trials = matrix_trials(matrix, dataset.samples, distances=layout.distances)
    return ScoreFile({"scores": trials}, dataset.people, dataset.notes), dataset.synthetic


def _content(scores: Path | pd.DataFrame | np.ndarray) -> bytes:
    if isinstance(scores, Path):
        with scores.open("rb") as file:
            return hashlib.file_digest(file, "sha256").digest()
    cells = pd.util.hash_pandas_object(scores) if isinstance(scores, pd.DataFrame) else scores
    return hashlib.sha256(np.ascontiguousarray(cells).data).digest()


def add_people(people: pd.DataFrame | None, table: Source, everyone: list[str], settings: Settings) -> People:
    """The attributes in a table of people, and any others that came with the scores."""
    given, notes = read_people(table, everyone, settings.named_attributes)
    if people is None:
        return People(given, notes)
    replaced = [name for name in given if name in people]
    notes = notes + [
        Note(f"The table of people replaces the {name} that came with the scores.") for name in replaced
    ]
    return People(given.join(people.drop(columns=replaced)), notes)
