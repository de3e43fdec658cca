"""Protocols: from a name and a data set's labels to the pairs that are compared."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from veinaudit.comparisons.pairs import Direction, Split
from veinaudit.comparisons.trials import finger_numbers
from veinaudit.datasets.dataset import Dataset
from veinaudit.datasets.known import LABELS, DeclaredProtocol, known_datasets
from veinaudit.datasets.labels import loose_id, natural
from veinaudit.errors import InputError, count
from veinaudit.outcomes import Note, Topic


@dataclass(frozen=True)
class Protocol:
    """The splits' masks always include pairs of one person's different fingers."""

    name: str  # in full, such as "utfvp-nom" for "nom"
    splits: list[Split]
    notes: list[Note] = field(default_factory=list)
    same_person_impostors: bool = False  # True if the protocol counts them whatever the user asks

    def cells(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """The cells in these rows and columns of a score matrix that need a score."""
        cells = np.logical_or.reduce([split.mask(rows, columns) for split in self.splits])
        # Where every sample plays both parts, users expect a matrix with no hole on its diagonal.
        if all((split.references & split.probes).all() for split in self.splits):
            cells |= rows[:, None] == columns
        return cells


def resolve_protocol(name: str, dataset: Dataset) -> Protocol:
    """One of GENERAL, or a protocol that a file in `data_manifests` declares, applied to a data set."""
    name = _full_name(name, dataset)
    if name in GENERAL:
        return GENERAL[name](dataset)
    declared = {key: rules for known in known_datasets().values() for key, rules in known.protocols.items()}
    if name not in declared:
        raise InputError(f"There is no protocol {name!r}. Choose from {', '.join([*GENERAL, *declared])}.")
    return _published(name, declared[name], dataset)


def _own_protocols(dataset: Dataset) -> dict[str, DeclaredProtocol]:
    return known_datasets()[dataset.known].protocols if dataset.known else {}


def _full_name(name: str, dataset: Dataset) -> str:
    """A data set's own protocols also go by their authors' titles."""
    for key, rules in _own_protocols(dataset).items():
        same_but_for_case = rules.title.lower() == name.lower()
        # Case matters only where it must: VERA's "Full" is not our "full".
        if rules.title == name or (same_but_for_case and name.lower() not in GENERAL):
            return key
    return name.lower()


def _full(dataset: Dataset) -> Protocol:
    finger = finger_numbers(dataset.samples)
    everything = np.ones(len(finger), bool)
    notes = [
        Note(f"This is the protocol full, not the published {rules.title}, which is {key}.", Topic.PROTOCOL)
        for key, rules in _own_protocols(dataset).items()
        if rules.title.lower() == "full"
    ]
    return Protocol("full", [Split("all", finger, everything, everything, everything)], notes)


def _fvc(dataset: Dataset) -> Protocol:
    finger = finger_numbers(dataset.samples)
    everything = np.ones(len(finger), bool)
    first_samples = ~pd.Series(finger).duplicated().to_numpy()
    return Protocol("fvc", [Split("all", finger, everything, everything, impostors=first_samples)])


def _cross_session(dataset: Dataset) -> Protocol:
    finger = finger_numbers(dataset.samples)
    sessions = sorted(dataset.samples["session"].unique(), key=natural)
    first = (dataset.samples["session"] == sessions[0]).to_numpy()
    paired = len(np.intersect1d(finger[first], finger[~first]))
    if not paired:
        raise InputError("cross-session needs fingers seen both in the first session and in a later one.")
    notes = []
    if len(sessions) > 2:
        notes.append(Note(f"All {len(sessions) - 1} later sessions probe the first.", Topic.PROTOCOL))
    if unpaired := len(np.unique(finger)) - paired:
        text = f"No genuine pair across sessions exists for {count(unpaired, 'finger')}."
        notes.append(Note(text, Topic.PROTOCOL))
    split = Split("all", finger, first, ~first, np.ones_like(first), Direction.ORDERED)
    return Protocol("cross-session", [split], notes)


GENERAL = {"full": _full, "fvc": _fvc, "cross-session": _cross_session}


def _published(name: str, rules: DeclaredProtocol, dataset: Dataset) -> Protocol:
    notes = []
    if rules.note:
        notes.append(Note(rules.note, Topic.PROTOCOL))
    if name not in _own_protocols(dataset):
        text = f"The rules of {name} are applied to other data than they were made for."
        notes.append(Note(text, Topic.PROTOCOL))
    return Protocol(name, _published_splits(name, rules, dataset.samples), notes, same_person_impostors=True)


def _published_splits(name: str, rules: DeclaredProtocol, samples: pd.DataFrame) -> list[Split]:
    finger = finger_numbers(samples)
    labels = samples[LABELS].map(loose_id)
    subject_number = pd.to_numeric(labels["subject"], errors="coerce")
    left_out = [(str(subject), str(number)) for subject, number in rules.leave_out]
    used = ~pd.MultiIndex.from_frame(labels[["subject", "finger"]]).isin(left_out)
    splits = []
    for split in rules.splits:
        inside = used
        among = ""
        if split.subjects:
            first, last = split.subjects
            inside = used & subject_number.between(first, last).to_numpy()
            among = f" among subjects {first} to {last}"
        references = inside & _labelled(labels, rules.references)
        probes = inside & _labelled(labels, rules.probes)
        if not len(np.intersect1d(finger[references], finger[probes])):
            raise InputError(f"The protocol {name} finds no genuine pair{among} in this data set.")
        everything = np.ones_like(used)
        splits.append(Split(split.name, finger, references, probes, everything, Direction(rules.order)))
    return splits


def _labelled(labels: pd.DataFrame, wanted: dict[str, str]) -> np.ndarray:
    """The samples that have all the wanted labels."""
    matches = labels[list(wanted)] == pd.Series(wanted)
    return matches.all(axis=1).to_numpy()
