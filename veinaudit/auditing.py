"""Audits of scores that exist already: a finished run's, or anybody's."""

import hashlib
import shutil
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from veinaudit import store
from veinaudit.config import Settings, plain, resolve, validated
from veinaudit.datasets.dataset import MANIFEST_SYNONYMS, Source
from veinaudit.datasets.people import collect_people, one_spelling, read_people
from veinaudit.datasets.scores import ScoreFormat, export_bob, read_scores
from veinaudit.datasets.tables import read_table, refuse, table_name
from veinaudit.errors import InputError
from veinaudit.evaluation import Trials, matrix_trials
from veinaudit.evaluation.settings import AuditSettings
from veinaudit.experiment import reopen
from veinaudit.report import Context
from veinaudit.results import Result, conclude, load
from veinaudit.workers import hire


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
    layout = {name: value for name in ScoreFormat.model_fields if (value := options.pop(name, None))}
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
    if (
        unused := set(options)
        - set(AuditSettings.model_fields)
        - {k for k, v in options.items() if v is None}
    ):
        raise InputError(f"{', '.join(sorted(unused))} applies to images, not to a file of scores.")
    if isinstance(scores, np.ndarray) or str(scores).endswith(".npy"):
        trials, people, notes = _read_matrix(scores, samples, format, settings)
    elif samples is not None:
        raise InputError("--samples goes with a .npy matrix. A list of scores names its own subjects.")
    else:
        trials, people, notes = read_scores(
            scores if isinstance(scores, pd.DataFrame) else Path(scores), format
        )
    if subjects is not None:
        everyone = list(dict.fromkeys(subject for each in trials.values() for subject in each.subjects))
        people, more = with_table(people, subjects, everyone, settings)
        notes += more
    synthetic = people is not None and any(
        people.get(c, pd.Series()).isin(["synthetic", "yes"]).any() for c in ("data", "synthetic")
    )
    record = {"input_digest": _digest(scores, people), "score_format": plain(format)}
    with store.claim(out), hire(jobs, quiet) as workers:
        conclude(
            out,
            trials,
            people,
            settings,
            Context(synthetic=synthetic, notes=notes),
            record,
            workers,
            paper_tables,
        )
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
    fixed = set(Settings.model_fields) - set(AuditSettings.model_fields) - {"methods"}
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
) -> tuple[pd.DataFrame, list[str]]:
    """The attributes in a table of people, and any others that came with the scores."""
    given = read_people(table, everyone, settings.named_attributes)
    if people is None:
        return given, given.attrs["notes"]
    replaced = [
        f"The table of people replaces the {name} that came with the scores."
        for name in given
        if name in people
    ]
    return given.join(people.drop(columns=given.columns, errors="ignore")), given.attrs["notes"] + replaced


def read_samples(source: Source, settings: Settings) -> tuple[pd.DataFrame, pd.DataFrame]:
    """A table of samples in its own row order, and its people. No image has to exist."""
    table = read_table(source, ["subject"], MANIFEST_SYNONYMS)
    labels = table.filter(["subject", "finger", "session"]).apply(one_spelling)
    problems = [(row, f"the {name} is blank") for name in labels for row in labels.index[labels[name] == ""]]
    if "hand" in table and "finger" in table:
        labels["finger"] = one_spelling(table.pop("hand")) + "_" + labels["finger"]
    described = table.drop(columns=["path", "finger", "session", "sample", "certainty"], errors="ignore")
    described = described.drop(columns=described.filter(like="failure_").columns).assign(
        subject=labels["subject"]
    )
    people, more = collect_people(
        described, list(labels["subject"].unique()), settings.named_attributes, per_sample=True
    )
    refuse(table_name(source), problems + more)
    return labels.reset_index(drop=True), people


def _read_matrix(
    scores: Any, samples: Source | None, format: ScoreFormat, settings: Settings
) -> tuple[dict[str, Trials], pd.DataFrame | None, list[str]]:
    if samples is None:
        raise InputError(
            "A score matrix needs its table of samples, a row for each of its rows: give --samples."
        )
    labels, people = read_samples(samples, settings)
    matrix = scores if isinstance(scores, np.ndarray) else Path(scores)
    return (
        {"scores": matrix_trials(matrix, labels, distances=format.distances)},
        people,
        people.attrs["notes"],
    )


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
            path = staging / f"private/bob/{name}.csv"
            export_bob(trials, experiment.dataset.samples, path, experiment.settings.same_person_impostors)
        written = [folder / path.relative_to(staging) for path in sorted(staging.glob("private/bob/*"))]
        store.publish(folder, {}, replacing=())
    return written
