"""Building a manifest from the names of files."""

import os
import re
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from veinaudit.datasets.dataset import IMAGE_SUFFIXES, Dataset, load_dataset, natural
from veinaudit.datasets.known import list_files
from veinaudit.datasets.people import CORE
from veinaudit.datasets.tables import column_name, count, some
from veinaudit.errors import InputError


@dataclass(frozen=True)
class BuiltManifest:
    dataset: Dataset
    skipped: list[str]  # relative to the folder

    def summary(self) -> str:
        """What was found and skipped, for the terminal. It holds paths."""
        sizes = self.dataset.samples.groupby(["subject", "finger"]).size()
        people = count(len(self.dataset.people), "person", "people")
        lines = [f"Found {count(sizes.sum(), 'image')} of {count(len(sizes), 'finger')} of {people}."]
        if single := (sizes == 1).sum():
            lines.append(f"Fingers with one image, and so no genuine pair: {single:,}.")
        if self.skipped:
            lines.append(f"Skipped {count(len(self.skipped), 'file')}: {some(self.skipped)}")
        return "\n".join(lines + self.dataset.notes)


def build_manifest(
    folder: Path | str, pattern: str, out: Path | str, people_table: Path | str | None = None
) -> BuiltManifest:
    """Write a checked manifest of the images whose path below `folder` fits `pattern`.

    In the pattern, `{name}` is a column, `{name:3}` one of three characters, `*` any text within a
    name and `**/` any folders. `people_table` gets a row for each person, to be filled in.
    """
    folder, out = Path(folder), Path(out)
    targets = [out] if people_table is None else [out, Path(people_table)]
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder.")
    if len({target.resolve() for target in targets}) < len(targets):
        raise InputError("The manifest and the table of people need different names.")
    for target in targets:
        if os.path.lexists(target):
            raise InputError(f"{target} already exists. Remove it, or choose another name.")
        if target.suffix.lower() not in (".csv", ".xlsx"):
            raise InputError(f"{target} must end in .csv or .xlsx.")

    folder = folder.resolve()
    shortest, longest = _compile(pattern, "+?"), _compile(pattern, "+")
    rows, skipped = [], []
    for name in sorted((path.relative_to(folder).as_posix() for path in list_files(folder)), key=natural):
        match, other = shortest.fullmatch(name), longest.fullmatch(name)
        if not (match and other and name.lower().endswith(IMAGE_SUFFIXES)):
            skipped.append(name)
        elif match.groupdict() != other.groupdict():
            raise InputError(
                f"The pattern reads {name} in two ways: {match.groupdict()} and {other.groupdict()}. "
                "Spell out every separator, or give a field its width, as in {subject:3}."
            )
        else:
            rows.append({"path": str(folder / name), **match.groupdict()})
    if not rows:
        raise InputError(f"No image in {folder} fits {pattern}. Its files: {some(skipped, 3) or 'none'}")
    table = pd.DataFrame(rows)
    if "finger" not in table:
        table.insert(2, "finger", "1")
    dataset = load_dataset(table)
    if "{finger" not in pattern.lower():
        dataset.notes.append("The pattern has no {finger}, so all of a person's images count as one finger.")

    home = out.resolve().parent
    if folder.is_relative_to(home):  # so that the two can be moved together
        table["path"] = [Path(path).relative_to(home).as_posix() for path in table["path"]]
    blank = dataset.people.reindex(columns=list(CORE)).reset_index()
    if any(target.suffix.lower() == ".csv" for target in targets):
        cells = table.stack()
        if len(formulas := cells[cells.str.match("[=+@-]")].unique()):
            raise InputError(
                f"In a CSV file, a spreadsheet would run {some(formulas, 3)} as a formula. Write .xlsx."
            )
    for target, content in zip(targets, (table, blank), strict=False):
        _write(content, target)
    return BuiltManifest(dataset, skipped)


def _compile(pattern: str, repeat: str) -> re.Pattern[str]:
    parts, fields = [], set()
    for token in re.split(r"(\{[^{}]*\}|\*\*/|\*)", pattern.replace("\\", "/").removeprefix("./")):
        if field := re.fullmatch(r"\{([A-Za-z][\w ]*)(?::([0-9]{1,3}))?\}", token, re.ASCII):
            name, width = column_name(field[1]), f"{{{field[2]}}}" if field[2] else repeat
            parts.append(f"(?P={name})" if name in fields else f"(?P<{name}>[^/]{width})")
            fields.add(name)
        elif "{" in token or "}" in token:
            raise InputError(f"Cannot read {token!r} in the pattern. A field is {{name}} or {{name:width}}.")
        else:
            parts.append({"**/": "(?:[^/]+/)*", "*": "[^/]*" + repeat[1:]}.get(token, re.escape(token)))
    if "subject" not in fields or "path" in fields:
        raise InputError(
            "The pattern needs {subject} and no {path}, as in '{subject}/{finger}_{sample}.bmp'."
        )
    return re.compile("".join(parts), re.IGNORECASE)


def _write(table: pd.DataFrame, target: Path) -> None:
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with target.open("xb") as file:
            if target.suffix.lower() == ".csv":
                # Without the byte-order mark, Excel garbles names that are not ASCII.
                text = table.to_csv(index=False, lineterminator="\n")
                file.write(text.encode("utf-8" if text.isascii() else "utf-8-sig"))
                return
            with pd.ExcelWriter(file, engine="openpyxl") as book:
                table.to_excel(book, index=False)
                for row in book.book.active.iter_rows():
                    for cell in row:
                        if cell.data_type == "f":  # a label such as =1+1 stays text
                            cell.data_type = "s"
    except (OSError, UnicodeError) as error:
        raise InputError(f"{target} cannot be written: {error}") from None
