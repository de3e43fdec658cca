"""Images in, audit out."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from veinaudit.commands.experiment import Experiment, settle
from veinaudit.commands.study import audit_and_publish
from veinaudit.comparisons.protocols import Protocol
from veinaudit.config.base import plain
from veinaudit.config.settings import Settings, resolve
from veinaudit.datasets.dataset import Dataset, Source, load_dataset
from veinaudit.datasets.images import check_pixel_limit
from veinaudit.errors import count
from veinaudit.outcomes import Note
from veinaudit.recognition.captures import read_bytes, survey
from veinaudit.recognition.method import Method
from veinaudit.recognition.review import draw_sheet, identical_images
from veinaudit.recognition.scoring import check_room, score_all
from veinaudit.recognition.selection import Selection, select_methods
from veinaudit.recognition.templates import extract_all
from veinaudit.report import write_table
from veinaudit.runs.digests import digest, product_version
from veinaudit.runs.folder import IDENTICAL_IMAGES, OUTLINES, Draft, RunFolder
from veinaudit.runs.record import package_versions
from veinaudit.runs.result import Result
from veinaudit.runs.workers import Workers, start_workers


def run(
    dataset: Source,
    out: Path | str,
    *,
    subjects: Source | None = None,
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
    data = load_dataset(dataset, subjects, settings.subset, settings.named_attributes)
    settings, protocol = settle(data, settings)
    selection = select_methods(settings.methods, own, settings.preset)
    folder = RunFolder(out)
    paths = list(data.samples["path"])
    with folder.claim() as draft, start_workers(jobs, quiet, scheduler) as workers:
        check_room(folder, len(paths), selection.names)
        contents = [digest(read_bytes(path)) for path in paths]
        labels = data.samples.drop(columns="path")
        input_digest = digest(contents, labels.to_csv(), data.people.to_csv())
        asked = (plain(settings), paper_tables, paths, data.name, data.notes, data.synthetic)
        code = (product_version(), package_versions(), [(each.symmetric, each.version) for each in own])
        job = digest(input_digest, asked, code)
        if all(method.version is not None for method in own) and folder.holds_job(job):
            return folder.result()
        check_pixel_limit(paths)
        experiment = _recognise(data, contents, settings, protocol, selection, draft, workers)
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
    contents: list[str],
    settings: Settings,
    protocol: Protocol,
    selection: Selection,
    draft: Draft,
    workers: Workers,
) -> Experiment:
    paths = list(data.samples["path"])
    with draft.timed("extraction"):
        images = survey(paths, contents, settings.images)
        templates, inspections = extract_all(
            paths, contents, selection.methods, images, draft.folder.cache, workers
        )
    with draft.timed("matching"):
        scores = score_all(selection, templates, contents, protocol.cells, draft, workers)

    samples = data.samples.assign(certainty=np.round([each.certainty for each in inspections], 3))
    draw_sheet(samples, images, data.synthetic, draft.file(OUTLINES))
    copies = identical_images(data.samples, inspections)
    write_table(copies, draft.file(IDENTICAL_IMAGES), data.synthetic)
    notes = data.notes + [fusion.note for fusion in selection.fusions]
    if len(copies):
        notes.append(
            Note(f"{count(len(copies), 'image')} are identical to another. They are scored as labelled.")
        )
    return Experiment(
        dataset=replace(data, samples=samples, notes=notes),
        settings=settings.updated(**dict(images)),
        scores={name: scores[name] for name in settings.methods},  # any others only served a fusion
        pipeline=selection.pipeline,
    )
