"""Protocols: from a name and a data set's labels to the pairs that are compared."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from veinaudit.comparisons.pairs import Split
from veinaudit.datasets.dataset import Dataset
from veinaudit.datasets.known import LABELS, DeclaredProtocol, known_datasets
from veinaudit.datasets.labels import loose_id, natural
from veinaudit.errors import InputError, count

GENERAL = ("full", "fvc", "cross-session")


@dataclass(frozen=True)
class Protocol:
    """The splits' masks always include pairs of one person's different fingers."""

    name: str  # in full, such as "utfvp-nom" for "nom"
    splits: list[Split]
    notes: list[str] = field(default_factory=list)
    same_person_impostors: bool = False  # True if the protocol counts them whatever the user asks


def resolve_protocol(name: str, dataset: Dataset) -> Protocol:
    """`full`, `fvc`, `cross-session`, or a protocol that a file in `data_manifests` declares."""
    samples = dataset.samples
    finger = samples.groupby(["subject", "finger"], sort=False).ngroup().to_numpy()
    everything = np.ones(len(samples), bool)
    declared = {key: rules for known in known_datasets().values() for key, rules in known.protocols.items()}
    own = known_datasets()[dataset.known].protocols if dataset.known else {}
    # The authors' own spelling comes first, because VERA's "Full" is not our "full".
    titles = {rules.title.lower(): key for key, rules in own.items() if rules.title.lower() not in GENERAL}
    titles |= {rules.title: key for key, rules in own.items()}
    name = titles.get(name) or titles.get(name.lower(), name.lower())

    if name in declared:
        rules = declared[name]
        notes = [rules.note] if rules.note else []
        if name not in own:
            notes.append(f"The rules of {name} are applied to other data than they were made for.")
        return Protocol(name, _declared_splits(name, rules, samples, finger), notes, True)
    if name == "full":
        notes = [
            f"This is the protocol full, not the published {rules.title}, which is {key}."
            for key, rules in own.items()
            if rules.title.lower() == name
        ]
        return Protocol(name, [Split("all", finger, everything, everything, everything)], notes)
    if name == "fvc":
        first = ~pd.Series(finger).duplicated().to_numpy()
        return Protocol(name, [Split("all", finger, everything, everything, first)])
    if name == "cross-session":
        sessions = sorted(samples["session"].unique(), key=natural)
        first = (samples["session"] == sessions[0]).to_numpy()
        paired = len(np.intersect1d(finger[first], finger[~first]))
        if not paired:
            raise InputError("cross-session needs fingers seen both in the first session and in a later one.")
        notes = [f"All {len(sessions) - 1} later sessions probe the first."] if len(sessions) > 2 else []
        if unpaired := finger.max() + 1 - paired:
            notes.append(f"No genuine pair across sessions exists for {count(unpaired, 'finger')}.")
        return Protocol(name, [Split("all", finger, first, ~first, everything, "ordered")], notes)
    raise InputError(f"There is no protocol {name!r}. Choose from {', '.join([*GENERAL, *declared])}.")


def _declared_splits(
    name: str, rules: DeclaredProtocol, samples: pd.DataFrame, finger: np.ndarray
) -> list[Split]:
    labels = samples[LABELS].map(loose_id)
    left_out = [(str(subject), str(number)) for subject, number in rules.leave_out]
    used = ~pd.MultiIndex.from_frame(labels[["subject", "finger"]]).isin(left_out)
    splits = []
    for split in rules.splits:
        inside = used
        if split.subjects:
            inside = (
                used & pd.to_numeric(labels["subject"], errors="coerce").between(*split.subjects).to_numpy()
            )
        references, probes = (
            inside & (labels[list(wanted)] == pd.Series(wanted)).all(axis=1).to_numpy()
            for wanted in (rules.references, rules.probes)
        )
        if not len(np.intersect1d(finger[references], finger[probes])):
            who = " among subjects {} to {}".format(*split.subjects) if split.subjects else ""
            raise InputError(f"The protocol {name} finds no genuine pair{who} in this data set.")
        splits.append(Split(split.name, finger, references, probes, np.ones_like(used), rules.order))
    return splits
