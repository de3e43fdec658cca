"""Building a manifest from the names of files."""

import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import IO

import pandas as pd

from veinaudit.datasets.dataset import Dataset, load_dataset
from veinaudit.datasets.folders import IMAGE_SUFFIXES
from veinaudit.datasets.headers import column_name
from veinaudit.datasets.known import list_files
from veinaudit.datasets.labels import natural
from veinaudit.datasets.people import CORE
from veinaudit.errors import InputError, count, printable, some
from veinaudit.outcomes import Note, texts

TOKEN = re.compile(r"(\{[^{}]*\}|\*\*/|\*)")  # a field, **/ or *
FIELD = re.compile(r"\{(?P<name>[A-Za-z][\w ]*)(?::(?P<width>[0-9]{1,3}))?\}", re.ASCII)


@dataclass(frozen=True)
class BuiltManifest:
    """What `build_manifest` found.

    Attributes
    ----------
    dataset : Dataset
        The checked `samples` and `people` of the new manifest, and `notes` on them.
    skipped : list of str
        The files that are not images or do not fit the pattern, relative to the folder.
    """

    dataset: Dataset
    skipped: list[str]

    def summary(self) -> str:
        """Say what was found and skipped.

        Returns
        -------
        str
            A few lines for the terminal. They hold paths, so they are not for publishing.
        """
        images_by_finger = self.dataset.samples.groupby(["subject", "finger"]).size()
        images = count(images_by_finger.sum(), "image")
        fingers = count(len(images_by_finger), "finger")
        people = count(len(self.dataset.people), "person", "people")
        lines = [f"Found {images} of {fingers} of {people}."]
        unpaired = (images_by_finger == 1).sum()
        if unpaired:
            lines.append(f"Fingers with one image, and so no genuine pair: {unpaired:,}.")
        if self.skipped:
            files = count(len(self.skipped), "file")
            lines.append(f"Skipped {files}: {some(self.skipped)}")
        lines += texts(self.dataset.notes)
        return printable("\n".join(lines))


def build_manifest(
    folder: Path | str, pattern: str, out: Path | str, people_table: Path | str | None = None
) -> BuiltManifest:
    """Write a checked manifest of the images in a folder, labelled by their paths.

    Parameters
    ----------
    folder : Path or str
        Where the images are, at any depth.
    pattern : str
        An image's path below `folder`, such as ``{subject}/{finger}_{sample}.bmp``. In it, ``{name}`` is a
        column, ``{name:3}`` one of three characters, ``*`` any text within a name and ``**/`` any folders.
        ``{subject}`` is required. Without ``{finger}``, each person has one finger.
    out : Path or str
        The manifest to write, as .csv or .xlsx. Its paths are relative if the images lie below its folder.
    people_table : Path or str, optional
        A table of people to write too, with a row for each person, to be filled in.

    Returns
    -------
    BuiltManifest
        The data set that the manifest describes, and the files that were skipped.

    Raises
    ------
    InputError
        If the pattern is malformed, fits no image or reads a path in two ways; if the labels are faulty;
        or if a file to write already exists or cannot be written.
    """
    folder = Path(folder)
    out = Path(out)
    targets = [out]
    if people_table is not None:
        targets.append(Path(people_table))
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder.")
    _check_targets(targets)

    folder = folder.resolve()
    table, skipped = _label_images(folder, pattern)
    if "finger" not in table:
        table.insert(2, "finger", "1")
    dataset = load_dataset(table)
    if "{finger" not in pattern.lower():
        text = "The pattern has no {finger}, so all of a person's images count as one finger."
        dataset.notes.append(Note(text))

    home = out.resolve().parent
    if folder.is_relative_to(home):  # so that the two can be moved together
        table["path"] = [Path(path).relative_to(home).as_posix() for path in table["path"]]
    if any(map(_is_csv, targets)):
        _refuse_formulas(table)
    _write(table, out)
    if people_table is not None:
        people = dataset.people.reindex(columns=list(CORE))
        _write(people.reset_index(), Path(people_table))
    return BuiltManifest(dataset, skipped)


def _label_images(folder: Path, pattern: str) -> tuple[pd.DataFrame, list[str]]:
    """The path and fields of each image that fits the pattern, and the names of the other files."""
    # A name has one reading only if the shortest and the longest fields agree.
    lazy = _compile(pattern, lazy=True)
    greedy = _compile(pattern, lazy=False)
    names = [path.relative_to(folder).as_posix() for path in list_files(folder)]
    rows = []
    skipped = []
    for name in sorted(names, key=natural):
        shortest = lazy.fullmatch(name)
        longest = greedy.fullmatch(name)
        is_image = name.lower().endswith(IMAGE_SUFFIXES)
        if not (shortest and longest and is_image):
            skipped.append(name)
            continue
        fields = shortest.groupdict()
        if fields != longest.groupdict():
            raise InputError(
                f"The pattern reads {name} in two ways: {fields} and {longest.groupdict()}. "
                "Spell out every separator, or give a field its width, as in {subject:3}."
            )
        rows.append({"path": str(folder / name), **fields})
    if not rows:
        examples = some(skipped, 3) or "none"
        raise InputError(f"No image in {folder} fits {pattern}. Its files: {examples}")
    return pd.DataFrame(rows), skipped


def _compile(pattern: str, lazy: bool) -> re.Pattern[str]:
    """The pattern as a regular expression, whose fields take as little text as they can, or as much."""
    mode = "?" if lazy else ""
    wildcards = {"**/": "(?:[^/]+/)*", "*": f"[^/]*{mode}"}
    pattern = pattern.replace("\\", "/").removeprefix("./")
    parts = []
    names = set()
    for token in TOKEN.split(pattern):
        if field := FIELD.fullmatch(token):
            name = column_name(field["name"])
            if name in names:
                parts.append(f"(?P={name})")
            elif field["width"]:
                parts.append(f"(?P<{name}>[^/]{{{field['width']}}})")
            else:
                parts.append(f"(?P<{name}>[^/]+{mode})")
            names.add(name)
        elif "{" in token or "}" in token:
            raise InputError(f"Cannot read {token!r} in the pattern. A field is {{name}} or {{name:width}}.")
        else:
            parts.append(wildcards.get(token, re.escape(token)))
    if "subject" not in names or "path" in names:
        raise InputError(
            "The pattern needs {subject} and no {path}, as in '{subject}/{finger}_{sample}.bmp'."
        )
    return re.compile("".join(parts), re.IGNORECASE)


def _check_targets(targets: list[Path]) -> None:
    distinct = {target.resolve() for target in targets}
    if len(distinct) < len(targets):
        raise InputError("The manifest and the table of people need different names.")
    for target in targets:
        if os.path.lexists(target):
            raise InputError(f"{target} already exists. Remove it, or choose another name.")
        if target.suffix.lower() not in (".csv", ".xlsx"):
            raise InputError(f"{target} must end in .csv or .xlsx.")


def _is_csv(target: Path) -> bool:
    return target.suffix.lower() == ".csv"


def _refuse_formulas(table: pd.DataFrame) -> None:
    cells = table.stack()
    formulas = cells[cells.str.match("[=+@-]")].unique()
    if len(formulas):
        examples = some(formulas, 3)
        raise InputError(f"In a CSV file, a spreadsheet would run {examples} as a formula. Write .xlsx.")


def _write(table: pd.DataFrame, target: Path) -> None:
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with target.open("xb") as file:
            if _is_csv(target):
                _write_csv(table, file)
            else:
                _write_workbook(table, file)
    except (OSError, UnicodeError) as error:
        raise InputError(f"{target} cannot be written: {error}") from None


def _write_csv(table: pd.DataFrame, file: IO[bytes]) -> None:
    text = table.to_csv(index=False, lineterminator="\n")
    # Without the byte-order mark, Excel garbles names that are not ASCII.
    encoding = "utf-8" if text.isascii() else "utf-8-sig"
    file.write(text.encode(encoding))


def _write_workbook(table: pd.DataFrame, file: IO[bytes]) -> None:
    with pd.ExcelWriter(file, engine="openpyxl") as writer:
        table.to_excel(writer, index=False)
        for row in writer.book.active.iter_rows():
            for cell in row:
                if cell.data_type == "f":  # a label such as =1+1 stays text
                    cell.data_type = "s"
