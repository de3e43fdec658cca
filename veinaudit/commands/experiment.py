"""A data set with scores of our own making: how they become a study, and how a folder keeps them."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from veinaudit.commands.study import Study
from veinaudit.comparisons.protocols import Protocol, resolve_protocol
from veinaudit.comparisons.trials import LABELS, Trials, matrix_trials
from veinaudit.config.base import plain
from veinaudit.config.settings import Settings, resolve
from veinaudit.datasets.dataset import Dataset
from veinaudit.datasets.known import published_baselines
from veinaudit.errors import DamageError, InputError
from veinaudit.evaluation.cohort import group_cohort
from veinaudit.evaluation.strata import check_columns
from veinaudit.outcomes import Failure, Note, Topic, texts
from veinaudit.recognition.matrices import is_whole, seal
from veinaudit.recognition.review import Problem
from veinaudit.recognition.scoring import Scores
from veinaudit.recognition.selection import BUILT_IN
from veinaudit.report import Context
from veinaudit.runs.folder import REMEDY, KeptRun, RunFolder
from veinaudit.runs.record import DatasetRecord

FAILURE = "failure_"  # with a method's name, the stored samples' column of reasons; "" where there is none
PAPERS_DATASET = "plusvein-fv3"


@dataclass(frozen=True)
class Experiment:
    dataset: Dataset
    settings: Settings  # its methods are those to audit, which may be fewer than those scored
    scores: dict[str, Scores]
    pipeline: str
    has_row_sums: bool = True  # False for scores from format 1

    @cached_property
    def protocol(self) -> Protocol:
        return resolve_protocol(self.settings.protocol, self.dataset)

    @property
    def effective_settings(self) -> Settings:
        """A published protocol counts a person's other fingers as impostors, whatever the settings say."""
        if self.protocol.same_person_impostors:
            return self.settings.updated(same_person_impostors=True)
        return self.settings

    def _protocol_notes(self) -> list[Note]:
        if self.settings.same_person_impostors or not self.protocol.same_person_impostors:
            return self.protocol.notes
        text = (
            f"The protocol {self.protocol.name} always counts a person's other fingers as impostors, "
            "so the setting against that has no effect."
        )
        return [*self.protocol.notes, Note(text, Topic.PROTOCOL)]

    def trials(self) -> dict[str, Trials]:
        trials = {}
        captures = self._captures()
        for method in self.settings.methods:
            scores = self.scores[method]
            failed = np.array([failure is not None for failure in scores.failures])
            found = matrix_trials(scores.matrix, self.dataset.samples, self.protocol.splits, failed)
            # A user's own matcher may return distances, which the audit refuses in foreign scores.
            trials[method] = replace(
                found,
                foreign=method not in BUILT_IN,
                captures=captures,
                sample_columns=self.dataset.sample_columns,
            )
        return trials

    def _captures(self) -> pd.DataFrame | None:
        """Embeddings have no images, and format 1 did not grade them."""
        samples = self.dataset.samples
        if "quality" not in samples:
            return None
        return samples[["quality", "sharpness", "contrast", "saturation"]].assign(
            turned=samples["turned"] != "",
            doubtful=~samples["problem"].isin(["", Problem.TURNED]),
        )

    def study(self, input_digest: str, job: str | None = None, keep_scores: bool = True) -> Study:
        dataset, settings = self.dataset, self.effective_settings
        reasons = self._failure_reasons()
        published = published_baselines(dataset.known, self.protocol.name, settings.preset)
        context = Context(
            dataset=dataset.name,
            synthetic=dataset.synthetic,
            protocol=self.protocol.name,
            pipeline=self.pipeline,
            notes=[*dataset.notes, *self._protocol_notes()],
            extra_tables={"Failure reasons": reasons} if len(reasons) else {},
            plusvein=dataset.known == PAPERS_DATASET,
        )
        return Study(
            trials=self.trials(),
            people=dataset.people,
            settings=settings.audit,
            context=context,
            recorded_settings=plain(settings),
            input_digest=input_digest,
            job=job,
            paths=dataset.samples["path"].to_numpy(),
            published_rates=published[published["method"].isin(settings.methods)],
            kept=self._kept() if keep_scores else None,
        )

    def _failure_reasons(self) -> pd.DataFrame:
        failures = [
            (method, failure.reason)
            for method, scores in self.scores.items()
            for failure in scores.failures
            if failure
        ]
        table = pd.DataFrame(failures, columns=["method", "reason"])
        return table.groupby(["method", "reason"]).size().reset_index(name="images")

    def _kept(self) -> KeptRun:
        dataset = self.dataset
        samples = dataset.samples.copy()
        for method, scores in self.scores.items():
            samples[FAILURE + method] = [failure.reason if failure else "" for failure in scores.failures]
        described = DatasetRecord(
            name=dataset.name,
            known=dataset.known,
            notes=texts(note for note in dataset.notes if note.topic is not Topic.READING),
            reading=texts(note for note in dataset.notes if note.topic is Topic.READING),
            has_sample_columns=not dataset.sample_columns.empty,
            synthetic=dataset.synthetic,
            cropped=dataset.cropped,
            subset=dataset.subset,
        )
        matrices = {method: scores.matrix for method, scores in self.scores.items()}
        seals = {method: seal(path) for method, path in matrices.items() if self.has_row_sums}
        return KeptRun(
            described,
            samples,
            dataset.people,
            dataset.sample_columns,
            self.pipeline,
            matrices,
            seals,
        )


def damaged_matrices(folder: RunFolder) -> list[Path]:
    record = folder.record()
    matrices = {method: folder.matrix(method) for method in record.scored or ()}
    return [path for method, path in matrices.items() if not is_whole(path, record.seals.get(method))]


def reopen(folder: RunFolder) -> Experiment:
    """The experiment that a finished run keeps, with every method that it scored."""
    kept = folder.kept_run()
    if damaged := damaged_matrices(folder):
        raise DamageError(f"{damaged[0]} is damaged or gone. {REMEDY}")
    samples = kept.samples
    scores = {}
    for method, matrix in kept.matrices.items():
        reasons = samples.pop(FAILURE + method)
        scores[method] = Scores(matrix, [Failure(reason) if reason else None for reason in reasons])
    notes = [Note(text) for text in kept.dataset.notes]
    notes += [Note(text, Topic.READING) for text in kept.dataset.reading]
    described = kept.dataset.model_dump(exclude={"notes", "reading", "has_sample_columns"})
    dataset = Dataset(
        samples=samples, people=kept.people, sample_columns=kept.sample_columns, notes=notes, **described
    )
    settings = resolve(None, {"methods": list(scores)}, base=folder.record().settings)
    return Experiment(dataset, settings, scores, kept.pipeline, bool(kept.seals))


def settle(dataset: Dataset, settings: Settings) -> tuple[Settings, Protocol]:
    """Refuse now what the audit would refuse after hours of matching, and fill in what the data implies."""
    protocol = resolve_protocol(settings.protocol, dataset)
    person = dataset.people.index.get_indexer(dataset.samples["subject"])
    group_cohort(dataset.people, dataset.sample_columns, person, settings.audit)
    check_columns(settings.audit, dataset.people, dataset.sample_columns, dataset.samples.filter(LABELS))
    same_person_impostors = settings.same_person_impostors or protocol.same_person_impostors
    images = dataset.samples.groupby(["subject", "finger"]).size()
    if images.max() < 2:
        raise InputError("No finger has two images, so there is no genuine pair to score.")
    if len(images) < 2:
        raise InputError("All images are of one finger, so there is no impostor pair to score.")
    if len(dataset.people) < 2 and not same_person_impostors:
        raise InputError(
            "All images are of one person. Add --same-person-impostors to compare their fingers."
        )
    if "same_person_impostors" not in settings.model_fields_set:
        settings = settings.updated(same_person_impostors=same_person_impostors)
    settled = settings.updated(
        protocol=protocol.name,
        cropped=dataset.cropped if settings.cropped is None else settings.cropped,
    )
    return settled, protocol
