"""Audits of scores that exist already: a finished run's, or anybody's."""

import hashlib
import shutil
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from veinaudit.commands.experiment import reopen
from veinaudit.comparisons.bob import export_bob
from veinaudit.comparisons.score_files import ScoreFormat, read_scores
from veinaudit.comparisons.trials import Trials, matrix_trials
from veinaudit.config.settings import (
    IMAGE_SETTINGS,
    Settings,
    plain,
    refuse_image_settings,
    resolve,
    validated,
)
from veinaudit.datasets.dataset import Source, load_samples
from veinaudit.datasets.people import read_people
from veinaudit.errors import InputError
from veinaudit.outcomes import Note, texts
from veinaudit.report import Context
from veinaudit.runs import store
from veinaudit.runs.results import Result, conclude, load
from veinaudit.runs.workers import hire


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
    """Audit a finished run, a score file or DataFrame, or a square matrix with its table of `samples`.

    `subjects` is a table of people. `options` are fields of `veinaudit.Settings` and, to say how a
    score file is laid out, of `veinaudit.ScoreFormat`. Bad input raises InputError.
    """
    out = Path(out)
    layout = {
        name: value for name in ScoreFormat.model_fields if (value := options.pop(name, None)) is not None
    }
    is_run = isinstance(scores, Path | str) and Path(scores).is_dir()
    holds_run = (out / "run.json").is_file() and "dataset" in store.read_record(out)
    if holds_run and not (is_run and out.samefile(str(scores))):
        raise InputError(
            f"{out} holds a run, which an audit of other scores would replace. Choose another folder."
        )
    if is_run:
        if layout or samples is not None:
            raise InputError(
                "A run describes its own scores. Leave out the options that name columns or samples."
            )
        return _audit_run(Path(str(scores)), out, subjects, config, options, paper_tables, jobs, quiet)
    settings, format = resolve(config, options), validated(ScoreFormat, layout)
    refuse_image_settings(settings, IMAGE_SETTINGS)
    trials, people, context = _read(scores, samples, format, settings.named_attributes)
    if subjects is not None:
        everyone = list(dict.fromkeys(subject for each in trials.values() for subject in each.subjects))
        people, notes = with_table(people, subjects, everyone, settings)
        context.notes.extend(texts(notes))
    record = {"input_digest": _digest(scores, people), "score_format": plain(format)}
    with store.claim(out), hire(jobs, quiet) as workers:
        conclude(out, trials, people, settings, context, record, workers, paper_tables)
        store.publish(out, {})
        return load(out)


def _audit_run(
    folder: Path,
    out: Path,
    subjects: Source | None,
    config: Path | str | None,
    options: dict,
    paper: bool,
    jobs: int | None,
    quiet: bool,
) -> Result:
    experiment, record = reopen(folder), store.read_record(folder)
    before, in_place = experiment.settings, out.resolve() == folder.resolve()
    settings = resolve(config, options, plain(before))
    fixed = IMAGE_SETTINGS - {"methods"}
    changed = [name for name in sorted(fixed) if getattr(settings, name) != getattr(before, name)]
    if changed or not set(settings.methods) <= set(before.methods):
        raise InputError(
            f"{folder} was scored with another {(changed or ['method'])[0]}. Use `run` to change that."
        )
    dataset = experiment.dataset
    if subjects is not None:
        people, notes = with_table(dataset.people, subjects, list(dataset.people.index), settings)
        dataset = replace(dataset, people=people, notes=list(dict.fromkeys([*dataset.notes, *notes])))
    experiment = replace(experiment, dataset=dataset, settings=settings)
    with store.claim(out) as staging, hire(jobs, quiet) as workers:
        experiment.stage(
            out,
            {"input_digest": store.digest(record["input_digest"], dataset.people.to_csv())},
            workers,
            paper,
            in_place,
        )
        for name in ("private/outlines.png", "private/identical_images.csv"):
            if in_place and (out / name).exists():
                shutil.copyfile(out / name, staging / name)
        store.publish(out, experiment.matrices if in_place else {})
        return load(out)


def with_table(
    people: pd.DataFrame | None, table: Source, everyone: list[str], settings: Settings
) -> tuple[pd.DataFrame, list[Note]]:
    """The attributes in a table of people, and any others that came with the scores."""
    given, notes = read_people(table, everyone, settings.named_attributes)
    if people is None:
        return given, notes
    replaced = [
        Note(f"The table of people replaces the {name} that came with the scores.")
        for name in given
        if name in people
    ]
    return given.join(people.drop(columns=given.columns, errors="ignore")), notes + replaced


def _read(
    scores: Any, samples: Source | None, format: ScoreFormat, keep: list[str]
) -> tuple[dict[str, Trials], pd.DataFrame | None, Context]:
    if not isinstance(scores, np.ndarray) and not (
        isinstance(scores, Path | str) and Path(scores).suffix == ".npy"
    ):
        if samples is not None:
            raise InputError("--samples goes with a .npy matrix. A list of scores names its own subjects.")
        source = scores if isinstance(scores, pd.DataFrame) else Path(scores)
        trials, people, notes = read_scores(source, format, keep)
        return trials, people, Context(notes=texts(notes))
    if samples is None:
        raise InputError("A score matrix needs a table with a row for each of its rows: give --samples.")
    if unused := format.model_fields_set - {"distances"}:
        raise InputError(f"{', '.join(sorted(unused))} applies to a list of scores, not to a matrix.")
    data, matrix = load_samples(samples, keep), scores if isinstance(scores, np.ndarray) else Path(scores)
    trials = {"scores": matrix_trials(matrix, data.samples, distances=format.distances)}
    return trials, data.people, Context(synthetic=data.synthetic, notes=texts(data.notes))


def _digest(scores: Any, people: pd.DataFrame | None) -> str:
    if isinstance(scores, Path | str):
        with Path(scores).open("rb") as file:
            content = hashlib.file_digest(file, "sha256")
    else:
        cells = pd.util.hash_pandas_object(scores) if isinstance(scores, pd.DataFrame) else scores
        content = hashlib.sha256(np.ascontiguousarray(cells).data)
    return store.digest(content.digest(), None if people is None else people.to_csv())


def export(folder: Path | str) -> list[Path]:
    """Write a finished run's audited pairs in bob's CSV format, as `private/bob/METHOD.csv`."""
    folder = Path(folder)
    experiment = reopen(folder)
    with store.claim(folder) as staging:
        (staging / "private/bob").mkdir(parents=True)
        for name, trials in experiment.trials().items():
            for suffix, split in (("", trials), ("-dev", trials.development)):
                if split is not None:
                    path = staging / f"private/bob/{name}{suffix}.csv"
                    export_bob(
                        split, experiment.dataset.samples, path, experiment.settings.same_person_impostors
                    )
        written = [folder / path.relative_to(staging) for path in sorted(staging.glob("private/bob/*"))]
        store.publish(folder, {}, replacing=())
    return written
