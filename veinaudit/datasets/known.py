"""Published data sets, as the files in `data_manifests` describe them."""

import os
import re
import tomllib
from collections.abc import Iterable
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Literal, NamedTuple

import pandas as pd
from pydantic import BaseModel, ConfigDict

from veinaudit.datasets.labels import LABELS as LABELS
from veinaudit.errors import count
from veinaudit.outcomes import Note

CLUTTER_FOLDERS = (".", "__MACOSX")  # how their names begin
CLUTTER_FILES = (".", "thumbs.db", "desktop.ini")
EER_DECIMALS = 10  # more than any paper gives, so rounding only undoes the error of dividing by 100


class Declared(BaseModel):
    """Part of a file in `data_manifests`, where an unknown key is an error."""

    model_config = ConfigDict(frozen=True, extra="forbid")


class Subset(Declared):
    """Images that are matched only with each other, such as one scanner's."""

    name: str = "all"  # may use the patterns' groups, as {group}
    folder: str = ""  # a regular expression for what comes before the file pattern
    cropped: bool | None = None


class DeclaredSplit(Declared):
    """The subjects of a protocol's development or evaluation set."""

    name: str = "all"
    subjects: tuple[int, int] | None = None  # first and last


class DeclaredProtocol(Declared):
    """A published rule for which pairs count."""

    title: str  # its authors' name for it
    order: Literal["ordered", "ordered_with_self"] = "ordered"
    splits: list[DeclaredSplit] = [DeclaredSplit()]
    references: dict[str, str] = {}  # label: value
    probes: dict[str, str] = {}
    leave_out: list[tuple[int, int]] = []  # subject, finger
    note: str = ""


class Baselines(Declared):
    """Published error rates, and the preset that follows their pipeline."""

    preset: str
    source: str
    note: str
    eer_percent: dict[str, dict[str, float]]  # protocol: method: figure


class Known(Declared):
    """One file in `data_manifests`."""

    name: str
    files: list[str]  # regular expressions for the end of a path, with the labels as named groups
    subsets: list[Subset] = [Subset()]
    spoofs: str | None = None
    session_of_sample: dict[str, str] = {}
    metadata: str | None = None
    expected: dict[Literal["people", "fingers", "images"], int] = {}
    protocols: dict[str, DeclaredProtocol] = {}
    baselines: list[Baselines] = []


class KnownSubset(NamedTuple):
    """What a set of images was recognised as."""

    key: str  # in `known_datasets`
    subset: str
    cropped: bool | None

    @property
    def title(self) -> str:
        name = known_datasets()[self.key].name
        if self.subset == "all":
            return name
        return f"{name} ({self.subset})"


class _Layout(NamedTuple):
    """One way in which a known subset names its files."""

    key: str
    subset: Subset
    pattern: re.Pattern[str]


@cache
def known_datasets() -> dict[str, Known]:
    """Every description, by the name of its file."""
    datasets = {}
    for file in sorted(files("data_manifests").iterdir(), key=str):
        if file.name.endswith(".toml"):
            key = file.name.removesuffix(".toml")
            description = tomllib.loads(file.read_text("utf-8"))
            datasets[key] = Known(**description)
    return datasets


def list_files(folder: Path) -> list[Path]:
    """All files below a folder, but for hidden ones and the clutter that file browsers leave."""
    found = []
    visited = set()
    for parent, folders, names in os.walk(folder, followlinks=True):
        visible = sorted(name for name in folders if not name.startswith(CLUTTER_FOLDERS))
        # A link back to a folder above would never end.
        visited.add(Path(parent).resolve())
        folders[:] = [name for name in visible if Path(parent, name).resolve() not in visited]
        for name in sorted(names):
            if not name.lower().startswith(CLUTTER_FILES):
                found.append(Path(parent, name))
    return found


def recognise(paths: Iterable[Path]) -> pd.DataFrame:
    """A row for each path that fits a known layout: path, known, subset, cropped and its labels."""
    layouts = _layouts()
    rows = []
    for path in paths:
        text = path.as_posix()
        for layout in layouts:
            if match := layout.pattern.search(text):
                rows.append(_describe_image(path, layout, match.groupdict()))
                break
    return pd.DataFrame(rows, columns=["path", "known", "subset", "cropped", *LABELS, "gender"])


def count_notes(known: Known, samples: pd.DataFrame) -> list[Note]:
    """How a copy differs from the data set as published."""
    if not known.expected:
        return []
    images_by_finger = samples.groupby(["subject", "finger"]).size()
    found = {
        "people": samples["subject"].nunique(),
        "fingers": len(images_by_finger),
        "images": len(samples),
    }
    gaps = []
    for what, expected in known.expected.items():
        if found[what] != expected:
            gaps.append(f"{what} {found[what]:,} of {expected:,}")

    notes = []
    if gaps:
        notes.append(Note(f"This copy of {known.name} differs from the expected counts: {', '.join(gaps)}."))
    usual = known.expected["images"] // known.expected["fingers"]
    unusual = (images_by_finger != usual).sum()
    if unusual:
        fingers = count(unusual, "finger")
        notes.append(Note(f"{known.name} has {usual} images a finger; the number differs for {fingers}."))
    return notes


def published_baselines(known: str | None, protocol: str, preset: str | None) -> pd.DataFrame:
    """Published EERs, as fractions, for a data set's key, a `Protocol.name` and a preset. Often empty."""
    published = known_datasets()[known].baselines if known else []
    rows = []
    for baselines in published:
        if baselines.preset != preset:
            continue
        for method, percent in baselines.eer_percent.get(protocol, {}).items():
            eer = round(percent / 100, EER_DECIMALS)
            rows.append((method, eer, baselines.source, baselines.note))
    return pd.DataFrame(rows, columns=["method", "published_eer", "source", "note"])


def _layouts() -> list[_Layout]:
    layouts = []
    for key, known in known_datasets().items():
        for subset in known.subsets:
            for file in known.files:
                pattern = re.compile(f"/{subset.folder}{file}$", re.IGNORECASE)
                layouts.append(_Layout(key, subset, pattern))
    return layouts


def _describe_image(path: Path, layout: _Layout, labels: dict[str, str]) -> dict[str, object]:
    """A row of `recognise`, from the labels in a path."""
    if "session" not in labels:
        sessions = known_datasets()[layout.key].session_of_sample
        labels["session"] = sessions.get(labels["sample"], "1")
    labels["finger"] = labels["finger"].replace("/", "_")
    return {
        **labels,
        "path": str(path),
        "known": layout.key,
        "subset": layout.subset.name.format(**labels).lower(),
        "cropped": layout.subset.cropped,
    }
