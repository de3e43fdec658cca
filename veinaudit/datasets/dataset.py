"""From a manifest, or a known data set's folder, to checked tables of samples and people."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd

from veinaudit.datasets.folders import read_known_folder, recognise_manifest, shipped_table
from veinaudit.datasets.known import count_notes, known_datasets
from veinaudit.datasets.labels import LABELS, loose_id, natural
from veinaudit.datasets.people import Collected, People, collect_people, merge_people, read_people
from veinaudit.datasets.samples import NO_FINGERS, Listing, read_manifest, read_sample_list
from veinaudit.datasets.tables import Source as Source
from veinaudit.datasets.tables import table_name
from veinaudit.errors import InputError, count, describe_problems, refuse
from veinaudit.outcomes import Note

UNNAMED = "data set"
NOT_ATTRIBUTES = ["path", "finger", "session", "sample"]


@dataclass(frozen=True)
class Dataset:
    """Images and the people they come from. `name` and `notes` can be published."""

    name: str
    known: str | None  # the key in `data_manifests`
    samples: pd.DataFrame  # path, subject, finger, session, sample: text, in natural order of the labels
    people: pd.DataFrame  # as in `People.table`
    notes: list[Note]
    synthetic: bool = False
    cropped: bool | None = None  # where a known subset says so
    subset: str | None = None
    sample_columns: pd.DataFrame = field(default_factory=pd.DataFrame)  # attributes that vary within a person


def load_dataset(
    source: Source,
    subjects: Source | None = None,
    subset: str | None = None,
    keep: Sequence[str] = (),
    subject_column: str | None = None,
) -> Dataset:
    """Read and check the labels of a set of images. No image is opened.

    Parameters
    ----------
    source : Path, str or DataFrame
        A manifest, a folder that holds `manifest.csv`, or a known data set's folder. Relative paths start
        from the manifest's folder or, in a DataFrame, from the working directory.
    subjects : Path, str or DataFrame, optional
        A table of people. It must agree with any attributes that come with the images.
    subset : str, optional
        One of a known data set's subsets. It is needed if the folder holds several.
    keep : sequence of str, optional
        Attributes to use although they could single people out.
    subject_column : str, optional
        The key of `subjects`.

    Returns
    -------
    Dataset
        Its samples have absolute paths, and are in the natural order of their labels.

    Raises
    ------
    InputError
        With the problems of the manifest and of the table of people together.
    """
    folder = _folder_of(source)
    source = _prefer_manifest(source, subset)
    listing = _list_images(source, folder, subset)
    samples = _sort_samples(listing.table)
    everyone = list(samples["subject"].unique())
    notes = list(listing.notes)

    known = listing.known
    shipped = None
    if known:
        description = known_datasets()[known.key]
        notes += count_notes(description, samples)
        shipped = shipped_table(description, folder, Path(samples["path"].iloc[0]))

    collected = listed_attributes(listing.table, keep)
    notes += listing.reading("Manifest", collected.roles)
    people = People(collected.people.table.loc[everyone], collected.people.notes)
    errors = []
    if problems := listing.problems + collected.problems:
        errors.append(describe_problems(table_name(source), problems))
    people_table = shipped if subjects is None else subjects
    if people_table is not None:
        try:
            added = read_people(people_table, everyone, keep, subject_column)
            people = merge_people(people, added, table_name(people_table))
        except InputError as error:
            errors.append(str(error))
    if errors:
        raise InputError("\n".join(errors))

    if shipped and subjects is not None:
        try:
            people = _add_other_columns(people, shipped, keep)
        except InputError:
            notes.append(Note("The data set's own table of people has faults, and is not used."))
    return Dataset(
        name=known.title if known else _publishable_name(source, folder, everyone),
        known=known.key if known else None,
        samples=samples.reset_index(drop=True),
        people=people.table,
        notes=notes + people.notes,
        synthetic=listing.synthetic,
        cropped=known.cropped if known else None,
        subset=known.subset if known else None,
        sample_columns=collected.varying.loc[samples.index].reset_index(drop=True),
    )


def load_samples(source: Source, keep: Sequence[str] = ()) -> tuple[Dataset, np.ndarray]:
    """Read and check the labels of samples that were scored elsewhere.

    Parameters
    ----------
    source : Path, str or DataFrame
        A table with a row for each sample. Only `subject` is required.
    keep : sequence of str, optional
        Attributes to use although they could single people out.

    Returns
    -------
    dataset : Dataset
        Its samples keep the order of the rows and have no path. A session or sample not given is "".
    spoofs : (rows,) bool array
        The rows that it leaves out.

    Raises
    ------
    InputError
        With all the problems of the table.
    """
    listing = read_sample_list(source)
    table = listing.table[~listing.spoofs]
    people, varying, problems = collected = listed_attributes(table, keep)
    refuse(table_name(source), listing.problems + problems)
    notes = [*listing.reading("Samples", collected.roles), *listing.notes, *people.notes]
    if listing.spoofs.any():
        notes.append(Note(f"Left out: {count(listing.spoofs.sum(), 'spoof sample')}."))
    if "finger" not in table:
        table = table.assign(finger="1")
        notes.append(NO_FINGERS)
    dataset = Dataset(
        name="scores",
        known=None,
        samples=table.reindex(columns=LABELS, fill_value="").reset_index(drop=True),
        people=people.table,
        notes=notes,
        synthetic=listing.synthetic,
        sample_columns=varying.reset_index(drop=True),
    )
    return dataset, listing.spoofs


def _folder_of(source: Source) -> Path:
    if isinstance(source, pd.DataFrame):
        return Path.cwd()
    path = Path(source)
    folder = path if path.is_dir() else path.parent
    return folder.resolve()


def _prefer_manifest(source: Source, subset: str | None) -> Path | pd.DataFrame:
    """A folder stands for its `manifest.csv`, unless a subset is asked for."""
    if isinstance(source, pd.DataFrame):
        return source
    manifest = Path(source, "manifest.csv")
    if subset is None and manifest.is_file():
        return manifest
    return Path(source)


def _list_images(source: Path | pd.DataFrame, folder: Path, subset: str | None) -> Listing:
    if isinstance(source, Path) and source.is_dir():
        return read_known_folder(source, subset)
    if subset is not None:
        raise InputError("--subset picks from a known data set's folder, but a manifest was given.")
    listing = read_manifest(source, folder)
    recognise_manifest(listing)
    return listing


def _with_subject(table: pd.DataFrame) -> pd.DataFrame:
    """The rows that name a subject. The others are refused later, with whatever else is wrong."""
    return table[table["subject"] != ""]


def _sort_samples(table: pd.DataFrame) -> pd.DataFrame:
    """The columns of `Dataset.samples`, sorted by label. The index is still the table's."""
    columns = [*LABELS, "path"]
    unsorted = _with_subject(table).reindex(columns=columns, fill_value="")
    keys = [list(map(natural, row)) for row in unsorted.to_numpy().tolist()]
    samples = unsorted.iloc[sorted(range(len(keys)), key=keys.__getitem__)].astype("str")
    if "session" not in table:
        samples["session"] = "1"
    if "sample" not in table:
        numbers = samples.groupby(["subject", "finger", "session"]).cumcount() + 1
        samples["sample"] = numbers.astype("str")
    return samples[["path", *LABELS]]


def listed_attributes(table: pd.DataFrame, keep: Sequence[str]) -> Collected:
    """The attributes that stand beside the samples in a `Listing.table`."""
    table = _with_subject(table).drop(columns=NOT_ATTRIBUTES, errors="ignore")
    return collect_people(table, table["subject"].unique(), keep)


def _add_other_columns(people: People, shipped: Path, keep: Sequence[str]) -> People:
    """Beside a user's table, the shipped one only adds columns, so that users can get past a fault in it."""
    table, notes = read_people(shipped, list(people.table.index), keep)
    others = table.drop(columns=people.table.columns, errors="ignore")
    return merge_people(people, People(others, notes), str(shipped))


def _publishable_name(source: Path | pd.DataFrame, folder: Path, everyone: list[str]) -> str:
    """The name of the manifest or its folder, unless that is a subject's."""
    if isinstance(source, pd.DataFrame):
        return UNNAMED
    name = source.stem
    if name.lower() == "manifest":
        name = folder.name
    identifiers = {*everyone, *map(loose_id, everyone)}
    if name in identifiers or loose_id(name) in identifiers:
        return UNNAMED
    return name
