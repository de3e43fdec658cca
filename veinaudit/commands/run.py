"""Images in, audit out."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from veinaudit.commands.experiment import Experiment, identical_images
from veinaudit.comparisons.protocols import resolve_protocol
from veinaudit.config.settings import Settings, plain, resolve
from veinaudit.datasets.dataset import Dataset, Source, load_dataset
from veinaudit.datasets.images import check_pixel_limit
from veinaudit.errors import InputError, count
from veinaudit.evaluation.cohort import check_people
from veinaudit.outcomes import Note, texts
from veinaudit.recognition import fusion, templates
from veinaudit.recognition.methods import Method
from veinaudit.recognition.pictures import draw_sheet
from veinaudit.recognition.scoring import check_room, choose_methods, score_all
from veinaudit.report import write_table
from veinaudit.runs import store
from veinaudit.runs.results import Result, load, timed, versions
from veinaudit.runs.workers import Workers, hire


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
    """Extract, match and audit a data set: a manifest, or the folder of a known data set.

    `subjects` is a table of people. `options` are fields of `veinaudit.Settings`, such as `preset`,
    `protocol` or `same_person_impostors`, and win over the TOML file `config`. Work that `out`
    already holds is reused. Bad input raises InputError.
    """
    out = Path(out)
    methods = [methods] if isinstance(methods, str | Method) else methods
    own = [method for method in methods or () if isinstance(method, Method)]
    names = methods and list(dict.fromkeys(m.name if isinstance(m, Method) else m for m in methods))
    settings = resolve(config, options | {"methods": names})
    data = load_dataset(dataset, subjects, settings.subset, settings.named_attributes)
    settings = check(data, settings)
    matched = choose_methods(settings, own)
    paths = list(data.samples["path"])
    with store.claim(out), hire(jobs, quiet, scheduler) as workers:
        check_room(out, len(paths), {*settings.methods, *(method.name for method in matched)})
        contents = [store.digest(templates.read_bytes(path)) for path in paths]
        labels = data.samples.drop(columns="path").to_csv()
        record = {"input_digest": store.digest(contents, labels, data.people.to_csv())}
        asked = (plain(settings), paper_tables, paths, data.name, texts(data.notes), data.synthetic)
        code = (store.product_version(), versions(), [(m.symmetric, m.version) for m in own])
        record["job"] = store.digest(record["input_digest"], asked, code)
        if any(method.version is None for method in own) or not _finished(out, record["job"]):
            check_pixel_limit(paths)
            experiment = _recognise(data, contents, settings, matched, out, record, workers)
            experiment.stage(out, record, workers, paper_tables)
            store.publish(out, experiment.matrices)
        return load(out)


def check(data: Dataset, settings: Settings) -> Settings:
    """Refuse now what the audit would refuse after hours of matching, and settle what the data implies."""
    protocol = resolve_protocol(settings.protocol, data)
    check_people(data.people, settings)
    same_person = settings.same_person_impostors or protocol.same_person_impostors
    fingers = data.samples.groupby(["subject", "finger"]).size()
    if fingers.max() < 2:
        raise InputError("No finger has two images, so there is no genuine pair to score.")
    if len(fingers) < 2:
        raise InputError("All images are of one finger, so there is no impostor pair to score.")
    if len(data.people) < 2 and not same_person:
        raise InputError(
            "All images are of one person. Add --same-person-impostors to compare their fingers."
        )
    cropped = data.cropped if settings.cropped is None else settings.cropped
    found = {"protocol": protocol.name, "same_person_impostors": same_person, "cropped": cropped}
    return settings.model_copy(update=found)


def _finished(out: Path, job: str) -> bool:
    """Whether `out` holds this very job's result, with no file removed or edited since."""
    if not (out / "run.json").exists() or store.read_record(out).get("job") != job:
        return False
    ended = (out / "run.json").stat().st_mtime
    return all(
        (out / name).is_file() and (name.endswith(".npy") or (out / name).stat().st_mtime <= ended)
        for name in store.owned(out)
        if not name.startswith("private/bob/")  # exported later
    )


def _recognise(
    data: Dataset,
    contents: list[str],
    settings: Settings,
    methods: list[Method],
    out: Path,
    record: dict,
    workers: Workers,
) -> Experiment:
    paths, private = list(data.samples["path"]), out / store.STAGING / "private"
    with timed(record, "extraction"):
        settings = templates.survey(paths, contents, settings)
        made = templates.extract_all(
            paths, contents, methods, settings, out / store.CACHE / "templates", workers
        )
    for name in (method.name for method in methods):
        if (made[name].failures == "").sum() < 2:
            reasons = pd.Series(made[name].failures).loc[lambda reason: reason != ""].value_counts()
            listed = ", ".join(f"{reason} ({n:,})" for reason, n in reasons.items())
            raise InputError(
                f"{name} can use fewer than two images: {listed}. Check --orientation and --cropped."
            )
    facts = made[templates.FACTS]
    certainty, pixels = np.array(
        [(0, np.nan) if failure else facts.load(index) for index, failure in enumerate(facts.failures)]
    ).T
    with timed(record, "matching"):
        splits = resolve_protocol(settings.protocol, data).splits
        matrices, failures = score_all(
            methods, made, splits, contents, "fused" in settings.methods, out, workers
        )

    copies = identical_images(data.samples, pd.Series(pixels))
    write_table(copies, private / "identical_images.csv", data.synthetic)
    samples = data.samples.assign(
        certainty=certainty.round(3), **{f"failure_{m}": failures[m] for m in settings.methods}
    )
    draw_sheet(samples, settings, data.synthetic, private / "outlines.png")
    notes = [*data.notes, *[Note(fusion.NOTE)] * ("fused" in settings.methods)]
    if len(copies):
        notes.append(
            Note(f"{count(len(copies), 'image')} are identical to another. They are scored as labelled.")
        )
    matrices = {name: matrices[name] for name in settings.methods}  # the others only served fused
    return Experiment(
        replace(data, samples=samples, notes=notes), settings, matrices, _pipeline(settings, methods)
    )


def _pipeline(settings: Settings, methods: list[Method]) -> str:
    ours = [method.name for method in methods if not method.preset]
    if len(ours) == len(methods):
        return "default"
    return f"{settings.preset}" + (f" (default for {', '.join(ours)})" if ours else "")
