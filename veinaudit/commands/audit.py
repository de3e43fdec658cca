"""Audits of scores that exist already: a finished run's, or anybody's."""

import hashlib
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from veinaudit.commands.experiment import reopen
from veinaudit.commands.study import Study, audit_and_publish, audit_in_memory
from veinaudit.comparisons.exports import read_export
from veinaudit.comparisons.scores import Inputs, ScoreFile, ScoreFormat, read_scores
from veinaudit.config.base import plain, validated
from veinaudit.config.settings import SCORING_SETTINGS, Settings, differences, refuse_unused, resolve
from veinaudit.datasets.dataset import Source
from veinaudit.datasets.people import People, read_people
from veinaudit.errors import InputError
from veinaudit.outcomes import Note
from veinaudit.report import Context
from veinaudit.runs.digests import digest
from veinaudit.runs.folder import RunFolder
from veinaudit.runs.result import Result
from veinaudit.runs.workers import start_workers


class PeopleTable(NamedTuple):
    source: Source
    key: str | None


def audit(
    scores: Source | np.ndarray,
    out: Path | str | None = None,
    *,
    subjects: Source | None = None,
    subject_column: str | None = None,
    samples: Source | None = None,
    probe_samples: Source | None = None,
    impostors: Source | np.ndarray | None = None,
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
        A finished run, whose settings carry over; a list of comparisons; or a matrix.
    out : path, optional
        The folder to write to. It may be the run itself. Without it, nothing is written or drawn.
    subjects : path or DataFrame, optional
        A table of people.
    subject_column : str, optional
        Its column that names them, if several could.
    samples : path or DataFrame, optional
        With `subject` and perhaps `finger`: a row for each row of a matrix, or for each identifier in a list.
    probe_samples : path or DataFrame, optional
        The same for a matrix's columns or a list's probes, if those are other samples.
    impostors : path, DataFrame or array, optional
        The impostor pairs, if `scores` holds only the genuine ones.
    config, paper_tables, jobs, quiet
        As for `run`. `paper_tables` needs `out`.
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
    if paper_tables and out is None:
        raise InputError(
            "The paper's tables are written as files, so `paper_tables` needs a folder as `out`."
        )
    folder = None if out is None else RunFolder(out)
    layout = {name: options.pop(name, None) for name in ScoreFormat.model_fields}
    layout = {name: value for name, value in layout.items() if value is not None}
    inputs = Inputs(Path(scores) if isinstance(scores, str) else scores, samples, probe_samples, impostors)
    is_described = bool(layout) or any(table is not None for table in inputs[1:])
    source = RunFolder(scores) if isinstance(scores, Path | str) and Path(scores).is_dir() else None
    in_place = _is_same_folder(folder, source)
    if folder and folder.holds_scores and not in_place:
        raise InputError(
            f"{out} holds a run, which an audit of other scores would replace. Choose another folder."
        )
    table = None if subjects is None else PeopleTable(subjects, subject_column)
    if source is None:
        study = _foreign_study(inputs, validated(ScoreFormat, layout), is_described, table, config, options)
    elif is_described:
        raise InputError(
            "A run describes its own scores. Leave out the options that name columns or samples."
        )
    else:
        study = _study_of_run(source, table, config, options, in_place)
    if folder is None:
        with start_workers(jobs, quiet) as workers:
            return audit_in_memory(study, workers)
    with folder.claim() as draft, start_workers(jobs, quiet) as workers:
        if in_place:
            draft.keep_review()
        return audit_and_publish(study, draft, workers, paper_tables)


def _is_same_folder(out: RunFolder | None, source: RunFolder | None) -> bool:
    if out is None or source is None:
        return False
    return out.path.exists() and out.path.samefile(source.path)


def _study_of_run(
    run: RunFolder,
    table: PeopleTable | None,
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
    if table:
        people, notes = add_people(dataset.people, table, list(dataset.people.index), settings)
        dataset = replace(dataset, people=people, notes=dataset.notes + notes)
    input_digest = digest(run.record().input_digest, dataset.people.to_csv())
    return replace(experiment, dataset=dataset, settings=settings).study(input_digest, keep_scores=in_place)


def _foreign_study(
    inputs: Inputs,
    layout: ScoreFormat,
    is_described: bool,
    table: PeopleTable | None,
    config: Path | str | None,
    options: dict[str, Any],
) -> Study:
    export = None if is_described else read_export(inputs.scores)
    settings = resolve(config, options, base=export.settings if export else None)
    refuse_unused(settings, SCORING_SETTINGS)
    found = export.scores if export else read_scores(inputs, layout, settings.named_attributes)
    people, notes = _people_of(found, table, settings)
    contents = [_content(source) for source in inputs if source is not None]
    return Study(
        trials=found.trials,
        people=people,
        settings=settings.audit,
        context=Context(synthetic=found.synthetic, notes=notes),
        recorded_settings=plain(settings.audit),  # no method, preset or protocol of ours made these scores
        input_digest=digest(*contents, None if people is None else people.to_csv()),
        score_format=plain(layout),
        accounts=found.accounts,
    )


def _people_of(
    found: ScoreFile, table: PeopleTable | None, settings: Settings
) -> tuple[pd.DataFrame | None, list[Note]]:
    if table is None:
        return found.people, found.notes
    if not all(each.has_people for each in found.trials.values()):
        raise InputError(
            "The scores name no people, so --subjects cannot be joined to them. Leave it out, or name their "
            "columns with --reference and --probe."
        )
    splits = [split for each in found.trials.values() for split in (each, each.development) if split]
    everyone = dict.fromkeys(subject for split in splits for subject in split.subjects)
    people, notes = add_people(found.people, table, list(everyone), settings)
    return people, found.notes + notes


def _content(source: Source | np.ndarray) -> bytes:
    if isinstance(source, Path | str):
        with Path(source).expanduser().open("rb") as file:
            return hashlib.file_digest(file, "sha256").digest()
    cells = pd.util.hash_pandas_object(source) if isinstance(source, pd.DataFrame) else source
    return hashlib.sha256(np.ascontiguousarray(cells).data).digest()


def add_people(
    people: pd.DataFrame | None, table: PeopleTable, everyone: list[str], settings: Settings
) -> People:
    """The attributes in a table of people, and any others that came with the scores."""
    given, notes = read_people(table.source, everyone, settings.named_attributes, table.key)
    if people is None:
        return People(given, notes)
    replaced = [name for name in given if name in people]
    notes = notes + [
        Note(f"The table of people replaces the {name} that came with the scores.") for name in replaced
    ]
    return People(given.join(people.drop(columns=replaced)), notes)
