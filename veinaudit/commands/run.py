"""Images in, audit out."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from veinaudit.commands.experiment import Experiment, damaged_matrices, settle
from veinaudit.commands.study import audit_and_publish
from veinaudit.comparisons.protocols import Protocol
from veinaudit.comparisons.trials import finger_numbers
from veinaudit.config.base import plain
from veinaudit.config.settings import Settings, resolve
from veinaudit.datasets.dataset import Dataset, Source, load_dataset
from veinaudit.datasets.images import check_pixel_limit
from veinaudit.errors import count
from veinaudit.outcomes import Note
from veinaudit.recognition.intake import Intake, take_in
from veinaudit.recognition.method import Method
from veinaudit.recognition.review import first_copies, review
from veinaudit.recognition.scoring import check_room, score_all
from veinaudit.recognition.selection import Selection, select_methods
from veinaudit.recognition.sheet import draw_sheet
from veinaudit.recognition.survey import ImageFile
from veinaudit.recognition.turning import describe_turns
from veinaudit.report import write_table
from veinaudit.runs.digests import digest, product_version
from veinaudit.runs.folder import IDENTICAL_IMAGES, OUTLINES, REVIEW, Draft, RunFolder
from veinaudit.runs.record import package_versions
from veinaudit.runs.result import Result
from veinaudit.runs.workers import Workers, start_workers


def run(
    dataset: Source,
    out: Path | str,
    *,
    subjects: Source | None = None,
    subject_column: str | None = None,
    methods: Sequence[str | Method] | None = None,
    config: Path | str | None = None,
    paper_tables: bool = False,
    jobs: int | None = None,
    scheduler: str | None = None,
    quiet: bool = False,
    **options: Any,
) -> Result:
    """Extract templates, score the pairs and audit the errors. Work that `out` holds already is reused.

    Parameters
    ----------
    dataset : path or DataFrame
        A manifest, a folder that holds `manifest.csv`, or the folder of a known data set.
    out : path
        The folder to write to.
    subjects : path or DataFrame, optional
        A table of people.
    subject_column : str, optional
        Its column that names them, if several could.
    methods : sequence of str or Method, optional
        By default `lbp`, `mc`, `pc` and `sift`.
    config : path, optional
        A TOML file of settings, such as an earlier run's `settings.toml`.
    paper_tables : bool
        Whether to add the paper's tables and figures.
    jobs : int, optional
        Cores to use. By default, all.
    scheduler : str, optional
        The address of a Dask scheduler.
    quiet : bool
        Whether to hide the progress.
    **options
        Any setting, such as `preset`, `protocol` or `same_person_impostors`. These win over `config`.

    Returns
    -------
    Result

    Raises
    ------
    InputError
        If the data, the settings or the folder cannot be used.
    """
    names, own = _names_and_own(methods)
    settings = resolve(config, options | {"methods": names})
    data = load_dataset(dataset, subjects, settings.subset, settings.named_attributes, subject_column)
    settings, protocol = settle(data, settings)
    selection = select_methods(settings.methods, own, settings.preset)
    settings.check_baseline(settings.methods)
    folder = RunFolder(out)
    paths = list(data.samples["path"])
    with folder.claim() as draft, start_workers(jobs, quiet, scheduler) as workers:
        check_room(folder, len(paths), selection.names)
        files = [ImageFile.at(path) for path in paths]
        labels = data.samples.drop(columns="path")
        labels = pd.concat([labels, data.sample_columns], axis=1)
        input_digest = digest([file.content for file in files], labels.to_csv(), data.people.to_csv())
        asked = (plain(settings), paper_tables, paths, data.name, data.notes, data.synthetic)
        code = (product_version(), package_versions(), [(each.symmetric, each.version) for each in own])
        job = digest(input_digest, asked, code)
        is_reusable = all(method.version is not None for method in own)
        if is_reusable and folder.holds_job(job) and not damaged_matrices(folder):
            return folder.result()
        check_pixel_limit(paths)
        experiment = _recognise(data, files, settings, protocol, selection, draft, workers)
        return audit_and_publish(experiment.study(input_digest, job), draft, workers, paper_tables)


def _names_and_own(methods: Sequence[str | Method] | Method | None) -> tuple[list[str] | None, list[Method]]:
    if methods is None:
        return None, []
    if isinstance(methods, str | Method):
        methods = [methods]
    own = [method for method in methods if isinstance(method, Method)]
    names = [method.name if isinstance(method, Method) else method for method in methods]
    return list(dict.fromkeys(names)), own


def _recognise(
    data: Dataset,
    files: list[ImageFile],
    settings: Settings,
    protocol: Protocol,
    selection: Selection,
    draft: Draft,
    workers: Workers,
) -> Experiment:
    finger = finger_numbers(data.samples)
    with draft.timed("extraction"):
        intake = take_in(files, finger, selection.methods, settings.images, draft.folder.cache, workers)
    with draft.timed("matching"):
        contents = [file.content for file in files]
        scores = score_all(selection, intake.templates, contents, protocol.cells, draft, workers)
    with draft.timed("review"):
        data = _reviewed(data, intake, review(data.samples, finger, intake), settings.preset, draft)
    return Experiment(
        dataset=replace(data, notes=data.notes + [fusion.note for fusion in selection.fusions]),
        settings=settings.updated(frame=intake.preparation.frame),
        scores={name: scores[name] for name in settings.methods},  # any others only served a fusion
        pipeline=selection.pipeline,
    )


def _reviewed(
    data: Dataset, intake: Intake, listed: pd.DataFrame, preset: str | None, draft: Draft
) -> Dataset:
    """Write the files for review, and give the data set with all that is now known of each image."""
    write_table(listed, draft.file(REVIEW), data.synthetic)
    draw_sheet(intake, listed, preset, data.synthetic, draft.file(OUTLINES))
    firsts = first_copies(intake.inspections)
    copies = data.samples.loc[list(firsts)].assign(row=list(firsts), copy_of=list(firsts.values()))
    write_table(copies, draft.file(IDENTICAL_IMAGES), data.synthetic)
    notes = list(data.notes)
    if firsts:
        notes.append(
            Note(f"{count(len(firsts), 'image')} are identical to another. They are scored as labelled.")
        )
    measures = pd.DataFrame(
        [{"certainty": each.certainty, **vars(each.quality)} for each in intake.inspections]
    )
    samples = data.samples.join(measures.round(5)).assign(
        turned=describe_turns(intake.inspections),
        problem=listed["problem"].astype("str").reindex(measures.index, fill_value=""),
    )
    return replace(data, samples=samples, notes=notes)
