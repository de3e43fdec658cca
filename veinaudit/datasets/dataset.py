"""From a manifest, or a known data set's folder, to checked tables of samples and people."""

import os
import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias

import pandas as pd

from veinaudit.datasets.known import LABELS, count_notes, known_datasets, list_files, recognise
from veinaudit.datasets.people import (
    Problems,
    collect_people,
    loose_id,
    loose_text,
    one_spelling,
    read_people,
)
from veinaudit.datasets.tables import SYNONYMS, count, read_table, refuse, some, table_name
from veinaudit.errors import InputError

MANIFEST_SYNONYMS = {
    **SYNONYMS,
    "path": ("file_path", "image_path", "file", "file_name", "image_file", "image", "image_name"),
    "finger": ("finger_id", "finger_no", "finger_number", "finger_name", "digit"),
    "session": ("session_id", "session_no", "session_number", "sitting", "visit"),
    "sample": ("sample_id", "sample_no", "sample_number", "trial"),
    "hand": ("hand_side", "side"),
}
IMAGE_SUFFIXES = (".png", ".bmp", ".jpg", ".jpeg", ".tif", ".tiff", ".pgm", ".ppm")

Source: TypeAlias = Path | str | pd.DataFrame


@dataclass(frozen=True)
class Dataset:
    """Images and the people they come from. `name` and `notes` can be published."""

    name: str
    known: str | None  # the key in `data_manifests`
    samples: pd.DataFrame  # path, subject, finger, session, sample: text, in natural order of the labels
    people: pd.DataFrame  # as `read_people` gives it
    notes: list[str]
    synthetic: bool = False
    cropped: bool | None = None  # where a known subset says so
    subset: str | None = None


def load_dataset(
    source: Source, subjects: Source | None = None, subset: str | None = None, keep: Sequence[str] = ()
) -> Dataset:
    """Read and check a manifest, a folder that holds `manifest.csv`, or a known data set's folder.

    `subjects` is a table of people, `subset` picks one of a known data set's subsets, and `keep`
    names attributes to use although they could single people out.
    """
    notes: list[str] = []
    if isinstance(source, pd.DataFrame):
        folder, name = Path.cwd(), "data set"
    else:
        source = Path(source)
        folder = (source if source.is_dir() else source.parent).resolve()
        if subset is None and (source / "manifest.csv").is_file():
            source = source / "manifest.csv"
        name = folder.name if source.stem.lower() == "manifest" else source.stem
    if isinstance(source, Path) and source.is_dir():
        layout = _pick_subset(source, subset, notes)
        table = layout[["path", *LABELS, "gender"]].astype("str").fillna("")
        problems: Problems = []
    elif subset is not None:
        raise InputError("--subset picks from a known data set's folder, but a manifest was given.")
    else:
        table = read_table(source, ["path", "subject", "finger"], MANIFEST_SYNONYMS)
        table, problems = _check_manifest(table, folder, notes)
        layout = _layout_of_manifest(table, notes)
        if len(layout):
            table = table.assign(**{label: layout[label].to_numpy() for label in ("session", "sample")})

    samples = _in_order(table[table["subject"] != ""])
    everyone = list(samples["subject"].unique())
    described = table.drop(columns=["path", "synthetic", *LABELS[1:]], errors="ignore")
    people, more = collect_people(described[table["subject"] != ""], everyone, keep, per_sample=True)
    key, cropped, shipped = None, None, None
    if len(layout):
        key, subset, cropped = layout[["known", "subset", "cropped"]].to_numpy(object)[0]
        known = known_datasets()[key]
        name = known.name if subset == "all" else f"{known.name} ({subset})"
        notes += count_notes(known, samples)
        shipped = _shipped_table(folder, Path(samples["path"][0]), known.metadata)
    elif {name, loose_id(name)} & {*everyone, *map(loose_id, everyone)}:
        name = "data set"  # a folder named after its one person

    errors = []
    try:
        refuse(table_name(source), problems + more)
    except InputError as error:
        errors.append(str(error))
    if (given := shipped if subjects is None else subjects) is not None:
        try:
            people = _merge(people, read_people(given, everyone, keep), table_name(given))
        except InputError as error:
            errors.append(str(error))
    if shipped and subjects is not None:
        # The shipped table only adds columns, so that users can get past a fault in it.
        try:
            rest = read_people(shipped, everyone, keep).drop(columns=people.columns, errors="ignore")
            people = _merge(people, rest, str(shipped))
        except InputError:
            notes.append("The data set's own table of people has faults, and is not used.")
    if errors:
        raise InputError("\n".join(errors))
    notes += people.attrs["notes"]
    return Dataset(name, key, samples, people, notes, "synthetic" in table, cropped, subset)


def load_samples(source: Source, keep: Sequence[str] = ()) -> Dataset:
    """Like `load_dataset`, for samples scored elsewhere: rows keep their order, and need no image."""
    table, notes = read_table(source, ["subject"], MANIFEST_SYNONYMS), list[str]()
    synthetic = "synthetic" in table or ("data" in table and bool((table["data"] == "synthetic").all()))
    # A run's own samples.csv has further columns about each image.
    table = table.drop(columns=table.filter(regex="^(path|synthetic|certainty|failure_.*)$").columns)
    if "finger" not in table:
        table["finger"] = "1"
        notes.append("The samples name no finger, so every pair of one subject's samples counts as genuine.")
    table, problems = _check_labels(table.drop(columns=["data"] * synthetic, errors="ignore"), notes)
    described = table.drop(columns=LABELS[1:], errors="ignore")[table["subject"] != ""]
    people, more = collect_people(described, list(described["subject"].unique()), keep, per_sample=True)
    refuse(table_name(source), problems + more)
    samples = table.reindex(columns=LABELS, fill_value="").reset_index(drop=True)
    return Dataset("scores", None, samples, people, notes + people.attrs["notes"], synthetic)


def natural(text: str) -> tuple:
    """A sort key under which 2 comes before 10."""
    parts = re.split(r"([0-9]+)", text.casefold())
    return [int(part) if i % 2 else part for i, part in enumerate(parts)], text


def _in_order(table: pd.DataFrame) -> pd.DataFrame:
    """The columns of `Dataset.samples`, in an order that does not depend on the rows' order."""
    samples = table.reindex(columns=[*LABELS, "path"], fill_value="")
    rows = sorted(samples.to_numpy().tolist(), key=lambda row: [natural(cell) for cell in row])
    samples = pd.DataFrame(rows, columns=samples.columns, dtype="str")
    if "session" not in table:
        samples["session"] = "1"
    if "sample" not in table:
        samples["sample"] = (samples.groupby(LABELS[:3]).cumcount() + 1).astype("str")
    return samples[["path", *LABELS]]


def _check_manifest(table: pd.DataFrame, folder: Path, notes: list[str]) -> tuple[pd.DataFrame, Problems]:
    """The manifest with absolute paths and one spelling for each label, and all that is wrong with it."""
    table, problems = _check_labels(table, notes)
    first_row: dict[str, int] = {}
    paths = table["path"].map(lambda cell: _locate(folder, cell))
    for row, cell, path in zip(table.index, table["path"], paths, strict=True):
        if cell and not path:
            problems.append((row, f"there is no file {cell} (paths start from the manifest's folder)"))
        elif cell and first_row.setdefault(path, row) != row:
            problems.append((row, f"{cell} is already listed in row {first_row[path]}"))
    return table.assign(path=paths), problems


def _check_labels(table: pd.DataFrame, notes: list[str]) -> tuple[pd.DataFrame, Problems]:
    unused = [name for name in ("session", "sample") if name in table and (table[name] == "").all()]
    table = table.drop(columns=unused)
    problems = [
        (row, f"the {name} is blank")
        for name in table.columns.intersection(["path", *LABELS])
        for row in table.index[table[name] == ""]
    ]
    for name in table.columns.intersection(LABELS):
        table[name] = table[name].str.replace(r"^([0-9]+)\.0$", r"\1", regex=True)  # saved as floats
    for name in table.columns.intersection(["finger", "session", "hand"]):
        table[name] = one_spelling(table[name], loose_id)
    # "index" in a table with a column of hands names two fingers.
    if "hand" in table and table.groupby(["subject", "finger"])["hand"].nunique().max() > 1:
        problems += [(row, "the hand is blank") for row in table.index[table["hand"] == ""]]
        table["finger"] = table.pop("hand") + "_" + table["finger"]
    usual = one_spelling(table["subject"])
    problems += [
        (row, f"subject {subject} is also written {usual[row]}; use one spelling, or tell them apart")
        for row, subject in table["subject"][usual != table["subject"]].items()
    ]
    if usual.drop_duplicates().map(loose_id).duplicated().any():
        notes.append("Some subjects differ only by leading zeros. They count as different people.")
    return table, problems


def _locate(folder: Path, cell: str) -> str:
    """The absolute path of a manifest's file, or "" if there is none."""
    slashed = cell.replace("\\", "/")
    # macOS stores accents decomposed, and editors compose them.
    for spelling in (slashed, cell, *(unicodedata.normalize(form, slashed) for form in ("NFC", "NFD"))):
        path = folder / spelling
        if os.path.isfile(path):  # noqa: PTH113 (Path.is_file raises on an overlong name)
            return str(path.parent.resolve() / path.name if ".." in path.parts else path)
    return ""


def _layout_of_manifest(table: pd.DataFrame, notes: list[str]) -> pd.DataFrame:
    """The rows of `recognise`, if a manifest lists one known subset under its own labels; else none."""
    layout = recognise(map(Path, table["path"]))
    if len(layout) == len(table) and "synthetic" not in table:
        labels = table.columns.intersection(LABELS)
        if len(layout[["known", "subset"]].drop_duplicates()) > 1:
            notes.append(f"The manifest mixes the subsets {some(sorted(set(layout['subset'])))}.")
        elif (layout[labels].map(loose_id).to_numpy() == table[labels].map(loose_id).to_numpy()).all():
            return layout
    return layout[:0]


def _pick_subset(folder: Path, subset: str | None, notes: list[str]) -> pd.DataFrame:
    """The rows of `recognise` for the one subset that is meant."""
    images = [path for path in list_files(folder.resolve()) if path.suffix.lower() in IMAGE_SUFFIXES]
    found = recognise(images)
    names = sorted({known_datasets()[key].name for key in found["known"]})
    if not names:
        raise InputError(
            f"{folder} is not laid out as a known data set "
            f"({', '.join(known.name for known in known_datasets().values())}), "
            + ("so it has no subsets." if subset else "and holds no manifest.csv.")
            + " `veinaudit manifest` builds a manifest from the files' names."
        )
    if len(names) > 1:
        raise InputError(f"{folder} holds several data sets: {', '.join(names)}. Give the folder of one.")
    sizes = found["subset"].value_counts().sort_index()
    listing = ", ".join(f"{name} ({count(size, 'image')})" for name, size in sizes.items())
    if subset is None and len(sizes) > 1:
        raise InputError(f"{folder} holds several subsets of {names[0]}: {listing}. Pick one with --subset.")
    if subset is not None and subset.lower() not in sizes:
        raise InputError(f"{folder} has no subset {subset!r}. --subset can be: {listing}.")

    pattern = known_datasets()[found["known"][0]].spoofs
    spoofs = sum(bool(pattern and re.search(pattern, path.as_posix())) for path in images)
    if spoofs:
        notes.append(f"Left out: {count(spoofs, 'spoof image')}.")
    if strays := len(images) - len(found) - spoofs:
        notes.append(f"Left out: {count(strays, 'image')} outside the layout of {names[0]}.")
    found = found[found["subset"] == (subset or sizes.index[0]).lower()]
    copies = found[found.duplicated(LABELS, keep=False)].groupby(LABELS)["path"]
    refuse(str(folder), [(0, f"these files have the same labels: {some(paths)}") for _, paths in copies])
    return found.set_axis([*range(1, len(found) + 1)])


def _shipped_table(folder: Path, image: Path, name: str | None) -> Path | None:
    """A data set's own table of people: in the folder given, or in one above its images."""
    places = [folder, *image.parents[:4]]
    return next((place / name for place in places if (place / name).is_file()), None) if name else None


def _merge(people: pd.DataFrame, more: pd.DataFrame, label: str) -> pd.DataFrame:
    """Attributes from beside the images and from a table of people, which must not disagree."""
    problems = [
        (0, f"subject {subject} has {name} {theirs} here, but {ours} according to the data set")
        for name in people.columns.intersection(more.columns)
        for subject, ours, theirs in zip(people.index, people[name], more[name], strict=True)
        if pd.notna(ours) and pd.notna(theirs) and loose_text(str(ours)) != loose_text(str(theirs))
    ]
    refuse(label, problems)
    merged = people.copy()
    for name, values in more.items():
        merged[name] = values.fillna(people[name]) if name in people else values
        if name != "age":
            merged[name] = one_spelling(merged[name])
    merged.attrs["notes"] = list(dict.fromkeys(people.attrs["notes"] + more.attrs["notes"]))
    return merged
