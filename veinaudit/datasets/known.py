"""Published data sets, as the files in `data_manifests` describe them."""

import os
import re
import tomllib
from collections.abc import Iterable
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Literal

import pandas as pd
from pydantic import BaseModel, ConfigDict

from veinaudit.datasets.tables import count

LABELS = ["subject", "finger", "session", "sample"]


class Declared(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class Subset(Declared):
    name: str = "all"  # may use the patterns' groups, as {group}
    folder: str = ""  # a regular expression for what comes before the file pattern
    cropped: bool | None = None


class DeclaredSplit(Declared):
    name: str = "all"
    subjects: tuple[int, int] | None = None  # first and last


class DeclaredProtocol(Declared):
    title: str  # its authors' name for it
    order: Literal["ordered", "ordered_with_self"] = "ordered"
    splits: list[DeclaredSplit] = [DeclaredSplit()]
    references: dict[str, str] = {}  # label: value
    probes: dict[str, str] = {}
    leave_out: list[tuple[int, int]] = []  # subject, finger
    note: str = ""


class Baselines(Declared):
    preset: str
    source: str
    note: str
    eer_percent: dict[str, dict[str, float]]  # protocol: method: figure


class Known(Declared):
    name: str
    files: list[str]  # regular expressions for the end of a path, with the labels as named groups
    subsets: list[Subset] = [Subset()]
    spoofs: str | None = None
    session_of_sample: dict[str, str] = {}
    metadata: str | None = None
    expected: dict[Literal["people", "fingers", "images"], int] = {}
    protocols: dict[str, DeclaredProtocol] = {}
    baselines: list[Baselines] = []


@cache
def known_datasets() -> dict[str, Known]:
    """Every description, by the name of its file."""
    found = sorted(
        (file for file in files("data_manifests").iterdir() if file.name.endswith(".toml")), key=str
    )
    return {
        file.name.removesuffix(".toml"): Known(**tomllib.loads(file.read_text("utf-8"))) for file in found
    }


def list_files(folder: Path) -> list[Path]:
    """All files below a folder, but for hidden ones and the clutter that file browsers leave."""
    found, seen = [], {folder.resolve()}
    for parent, folders, names in os.walk(folder, followlinks=True):
        visible = sorted(name for name in folders if not name.startswith((".", "__MACOSX")))
        # A link back to a folder above would never end.
        seen.add(Path(parent).resolve())
        folders[:] = [name for name in visible if Path(parent, name).resolve() not in seen]
        clutter = (".", "thumbs.db", "desktop.ini")
        found += [Path(parent, name) for name in sorted(names) if not name.lower().startswith(clutter)]
    return found


def recognise(paths: Iterable[Path]) -> pd.DataFrame:
    """A row for each path that fits a known layout: path, known, subset, cropped and its labels."""
    layouts = [
        (key, known, subset, re.compile(f"/{subset.folder}{file}$", re.IGNORECASE))
        for key, known in known_datasets().items()
        for subset in known.subsets
        for file in known.files
    ]
    rows = []
    for path in paths:
        text = path.as_posix()
        for key, known, subset, pattern in layouts:
            if match := pattern.search(text):
                labels = match.groupdict()
                labels.setdefault("session", known.session_of_sample.get(labels["sample"], "1"))
                labels["finger"] = labels["finger"].replace("/", "_")
                name = subset.name.format(**labels).lower()
                rows.append(
                    {**labels, "path": str(path), "known": key, "subset": name, "cropped": subset.cropped}
                )
                break
    return pd.DataFrame(rows, columns=["path", "known", "subset", "cropped", *LABELS, "gender"])


def count_notes(known: Known, samples: pd.DataFrame) -> list[str]:
    """How a copy differs from the data set as published."""
    sizes = samples.groupby(["subject", "finger"]).size()
    found = {"people": samples["subject"].nunique(), "fingers": len(sizes), "images": len(samples)}
    notes = []
    if gaps := [f"{what} {found[what]:,} of {n:,}" for what, n in known.expected.items() if found[what] != n]:
        notes.append(f"This copy of {known.name} differs from the expected counts: {', '.join(gaps)}.")
    if known.expected:
        each = known.expected["images"] // known.expected["fingers"]
        if odd := int((sizes != each).sum()):
            notes.append(
                f"{known.name} has {each} images a finger; the number differs for {count(odd, 'finger')}."
            )
    return notes


def published_baselines(known: str | None, protocol: str, preset: str | None) -> pd.DataFrame:
    """Published EERs, as fractions, for a data set's key, a `Protocol.name` and a preset. Often empty."""
    rows = [
        (method, round(percent / 100, 10), baselines.source, baselines.note)
        for baselines in (known_datasets()[known].baselines if known else [])
        if baselines.preset == preset
        for method, percent in baselines.eer_percent.get(protocol, {}).items()
    ]
    return pd.DataFrame(rows, columns=["method", "published_eer", "source", "note"])
