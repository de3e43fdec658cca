"""A copy of a known data set: which subset its images are, and what came with them."""

import re
from pathlib import Path

import pandas as pd

from veinaudit.datasets.known import Known, KnownSubset, known_datasets, list_files, recognise
from veinaudit.datasets.labels import LABELS, loose_id
from veinaudit.datasets.samples import Listing
from veinaudit.errors import WHOLE_TABLE, InputError, Problem, count, refuse, some
from veinaudit.outcomes import Note

IMAGE_SUFFIXES = (".png", ".bmp", ".jpg", ".jpeg", ".tif", ".tiff", ".pgm", ".ppm")
FOLDERS_ABOVE = 4  # searched for a shipped table; enough to reach VERA's from full/bf/PERSON/


def read_known_folder(folder: Path, subset: str | None) -> Listing:
    """The images of one subset, labelled by their paths. `subset` may be None if there is only one."""
    files = list_files(folder.resolve())
    images = [path for path in files if path.suffix.lower() in IMAGE_SUFFIXES]
    recognised = recognise(images)
    known = _only_dataset(recognised, folder, subset)
    subset = _choose_subset(recognised, folder, subset, known)
    layout = recognised[recognised["subset"] == subset]
    _refuse_copies(layout, folder)

    table = layout[["path", *LABELS, "gender"]]
    table = table.astype("str").fillna("")
    table.index = pd.RangeIndex(1, len(table) + 1)
    notes = _note_left_out(images, len(recognised), known)
    return Listing(table, known=_subset_of(layout), notes=notes)


def recognise_manifest(listing: Listing) -> None:
    """If a manifest lists one known subset under its own labels, say so and complete the labels."""
    table = listing.table
    layout = recognise(map(Path, table["path"]))
    if listing.synthetic or len(layout) != len(table):
        return
    subsets = layout[["known", "subset"]].drop_duplicates()
    if len(subsets) > 1:
        names = sorted(set(subsets["subset"]))
        listing.notes.append(Note(f"The manifest mixes the subsets {some(names)}."))
        return
    labels = table.columns.intersection(LABELS)
    published = layout[labels].map(loose_id).to_numpy()
    listed = table[labels].map(loose_id).to_numpy()
    if (published == listed).all():
        listing.known = _subset_of(layout)
        table["session"] = layout["session"].to_numpy()
        table["sample"] = layout["sample"].to_numpy()


def shipped_table(known: Known, folder: Path, image: Path) -> Path | None:
    """A data set's own table of people: in the folder given, or in one above its images."""
    if not known.metadata:
        return None
    for place in (folder, *image.parents[:FOLDERS_ABOVE]):
        path = place / known.metadata
        if path.is_file():
            return path
    return None


def _subset_of(layout: pd.DataFrame) -> KnownSubset:
    rows = layout[["known", "subset", "cropped"]].to_numpy(object)
    return KnownSubset(*rows[0])


def _only_dataset(recognised: pd.DataFrame, folder: Path, subset: str | None) -> Known:
    datasets = known_datasets()
    found = [datasets[key] for key in recognised["known"].unique()]
    if not found:
        names = ", ".join(known.name for known in datasets.values())
        lack = "so it has no subsets" if subset else "and holds no manifest.csv"
        raise InputError(
            f"{folder} is not laid out as a known data set ({names}), {lack}. "
            "`veinaudit manifest` builds a manifest from the files' names."
        )
    if len(found) > 1:
        names = ", ".join(sorted(known.name for known in found))
        raise InputError(f"{folder} holds several data sets: {names}. Give the folder of one.")
    return found[0]


def _choose_subset(recognised: pd.DataFrame, folder: Path, asked: str | None, known: Known) -> str:
    sizes = recognised["subset"].value_counts().sort_index()
    choices = ", ".join(f"{name} ({count(size, 'image')})" for name, size in sizes.items())
    if asked is not None:
        if asked.lower() not in sizes:
            raise InputError(f"{folder} has no subset {asked!r}. --subset can be: {choices}.")
        return asked.lower()
    if len(sizes) > 1:
        raise InputError(
            f"{folder} holds several subsets of {known.name}: {choices}. Pick one with --subset."
        )
    return sizes.index[0]


def _refuse_copies(layout: pd.DataFrame, folder: Path) -> None:
    copies = layout[layout.duplicated(LABELS, keep=False)]
    problems = []
    for _, paths in copies.groupby(LABELS)["path"]:
        problems.append(Problem(WHOLE_TABLE, f"these files have the same labels: {some(paths)}"))
    refuse(str(folder), problems)


def _note_left_out(images: list[Path], recognised: int, known: Known) -> list[Note]:
    spoofs = 0
    if known.spoofs:
        spoofs = sum(1 for path in images if re.search(known.spoofs, path.as_posix()))
    strays = len(images) - recognised - spoofs
    notes = []
    if spoofs:
        notes.append(Note(f"Left out: {count(spoofs, 'spoof image')}."))
    if strays:
        notes.append(Note(f"Left out: {count(strays, 'image')} outside the layout of {known.name}."))
    return notes
