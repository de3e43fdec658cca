"""Anybody's list of scores, read as trials."""

import re
from collections.abc import Sequence
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from pandas.io.common import get_handle

from veinaudit.comparisons.trials import Trials, listed_trials
from veinaudit.config.audit import Columns, Frozen
from veinaudit.datasets.people import collect_people, loose_id
from veinaudit.datasets.tables import SYNONYMS, column_name, count, read_table, refuse, table_name, to_numbers
from veinaudit.errors import InputError

SIDES = {
    "reference": ("reference", "bio_ref", "ref", "enrol", "enroll", "gallery"),
    "probe": ("probe", "test", "query"),
}
# In bob's files the subject is whatever is matched, a finger perhaps, so a `person` column comes first.
FIELDS = {
    "subject": (
        "person",
        "subject",
        "subject_id",
        "person_id",
        "speaker",
        "reference_id",
        "id",
        "",
        "path",
        "file",
    ),
    "finger": ("finger", "finger_id", "instance"),
    "sample": ("sample", "sample_id", "image"),
    "template": ("key", "template_id"),  # unlike samples, named apart on each side
}
OTHER_FIELDS = {
    "score": ("similarity", "similarity_score", "match_score", "comparison_score", "distance"),
    "label": ("genuine", "is_genuine", "mated", "is_mated", "target", "ground_truth"),
    "method": ("matcher", "algorithm"),
}
BOB_COLUMNS = {
    4: ("reference_subject", "probe_subject", "probe_key", "score"),
    5: ("reference_subject", "reference_key", "probe_subject", "probe_key", "score"),
}
LABELS = {
    **dict.fromkeys(
        ("1", "true", "t", "yes", "y", "genuine", "target", "tgt", "mated", "same", "match"), True
    ),
    **dict.fromkeys(("0", "-1", "false", "f", "no", "n", "impostor", "imposter", "imp", "different"), False),
    **dict.fromkeys(("nontarget", "nonmated", "nonmatch"), False),
}
PATH_HINT = "If these are paths, say which part names the person, as in --subject-part 1."


class ScoreFormat(Frozen):
    """How to read a score file whose columns do not have the usual names."""

    reference: str | None = None  # the column of the reference's subject, or of its path
    probe: str | None = None
    score: Columns = ()  # several columns are audited as several methods
    label: str | None = None
    method: str | None = None
    reference_finger: str | None = None
    probe_finger: str | None = None
    subject_part: int | None = None  # the part of a path that names the person: 1 is the first, -1 the last
    subject_pattern: str | None = None  # a regular expression with a group `subject`, and perhaps `finger`
    columns: Columns = ()  # the names for a file of space-separated columns with no header
    distances: bool = False


def _spaced_columns(path: Path, names: tuple[str, ...]) -> pd.DataFrame | None:
    """A file with spaces between its columns, such as bob's 4- and 5-column files."""
    try:
        with get_handle(path, "r", encoding="utf-8-sig", compression="infer") as file:
            text = list(islice(file.handle, 50))
    except Exception:  # not text: read_table reads it, or says why not
        return None
    head = [row for line in text if (row := line.split()) and row[0][0] != "#"]
    scored = all(re.fullmatch(r"(?i)[-+]?[\d.]+(e[-+]?\d+)?|nan|none|-?inf", row[-1]) for row in head)
    # A header has words where the rows below have numbers, and none of the marks of other formats.
    headed = len({len(row) for row in head}) == 1 and len(head) > 1 and len(head[0]) > 2
    headed = (
        headed
        and all(re.fullmatch(r"[A-Za-z]\w*", cell) for cell in head[0])
        and not scored
        and "\t" not in "".join(text)
    )
    if not names and not headed and not (head and scored and len(head[0]) in BOB_COLUMNS):
        return None
    if (
        not names
        and all(row[-1] in "01" for row in head)
        and any(re.fullmatch(r"-?\d*\.\d+", c) for c in head[0])
    ):
        raise InputError(
            f"{path} has no header, and its last column looks like labels. Name the columns with --columns."
        )
    names = names or (tuple(head[0]) if headed else BOB_COLUMNS[len(head[0])])
    with get_handle(path, "r", encoding="utf-8-sig", compression="infer", errors="replace") as file:
        lines = pd.Series(file.handle.read().split("\n"), dtype="str").str.strip()
    lines = lines.mask(lines.str.startswith("#"), "")
    if headed:
        lines[(lines != "").argmax()] = ""
    cells = lines.astype(pd.ArrowDtype(pa.string())).str.split()
    widths = cells.list.len().to_numpy()
    wrong = np.flatnonzero((widths != len(names)) & (lines != ""))
    refuse(str(path), [(int(row) + 1, f"{widths[row]} columns, not {len(names)}") for row in wrong])
    filled = cells[lines != ""]  # blank rows are put back so that messages count rows as the file does
    return pd.DataFrame({name: filled.list[i] for i, name in enumerate(names)}).reindex(lines.index)


def _read(source: Path | pd.DataFrame, format: ScoreFormat, scores: list[str]) -> pd.DataFrame:
    synonyms = {
        f"{side}_{field}": [f"{prefix}_{ending}".rstrip("_") for ending in endings for prefix in prefixes]
        for side, prefixes in SIDES.items()
        for field, endings in FIELDS.items()
    } | {name: list(others) for name, others in OTHER_FIELDS.items()}
    options = {f"{side}_subject": side for side in SIDES} | {
        n: n for n in ("label", "method", "reference_finger", "probe_finger")
    }
    chosen = {
        name: column_name(given) for name, option in options.items() if (given := getattr(format, option))
    }
    taken = [*chosen.values(), *scores]
    if twice := [name for name in taken if taken.count(name) > 1]:
        raise InputError(f"The column {twice[0]!r} is given two roles.")
    synonyms = {
        name: [other for other in others if other not in taken]
        for name, others in synonyms.items()
        if name not in chosen
    }
    required = [
        chosen.get(name, name) for name in dict.fromkeys(["reference_subject", "probe_subject", *chosen])
    ]
    if not isinstance(source, pd.DataFrame):
        if Path(source).suffix.lower() == ".npy":
            raise InputError(f"{source} is a matrix, so it needs a table of its samples: give --samples.")
        if (spaced := _spaced_columns(Path(source), format.columns)) is not None:
            source = spaced
    try:
        table = read_table(source, [*required, *scores], synonyms)
    except InputError as error:
        hint = " Name its columns with --reference, --probe and --score." if "no column" in str(error) else ""
        raise InputError(f"{error}{hint}") from None
    return table.assign(**{name: table[column] for name, column in chosen.items()}).drop(
        columns=[column for column in chosen.values() if column not in chosen]
    )


def _from_paths(paths: pd.Series, format: ScoreFormat) -> pd.DataFrame:
    paths = paths.str.replace("\\", "/")
    if format.subject_pattern is None:
        part = format.subject_part or 1
        parts = paths.str.replace(r"^(\.?/)+", "", regex=True).str.split("/")
        found = pd.DataFrame({"subject": parts.str.get(part - (part > 0))})
    else:
        try:
            found = paths.str.extract(re.compile(format.subject_pattern))
        except (re.error, ValueError) as error:
            raise InputError(
                f"The subject pattern must be a regular expression with a group: {error}"
            ) from None
        found = found if "subject" in found else found.rename(columns={0: "subject"})
    if "subject" not in found or (lost := found["subject"].isna() | (found["subject"] == "")).any():
        example = paths[lost].iloc[0] if "subject" in found else paths.iloc[0]
        raise InputError(f"The subject's part or pattern finds no person in {example!r}.")
    return found.filter(["subject", "finger"]).fillna("").assign(name=paths)


def _samples(
    table: pd.DataFrame, format: ScoreFormat, label: str
) -> tuple[pd.DataFrame, np.ndarray, list[str]]:
    """The distinct samples, each row's [reference, probe] among them, and notes."""
    fields = [field for field in FIELDS if all(f"{side}_{field}" in table for side in SIDES)]
    if "finger" not in fields and any(f"{side}_finger" in table for side in SIDES):
        raise InputError(
            f"{label} names the finger on one side only. Give reference_finger and probe_finger."
        )
    blank = [
        name for side in SIDES for field in ("subject", "finger") if (name := f"{side}_{field}") in table
    ]
    refuse(label, [(row, f"{name} is blank") for name in blank for row in table.index[table[name] == ""]])
    sides = [pd.DataFrame({field: table[f"{side}_{field}"] for field in fields}) for side in SIDES]
    if "sample" not in fields and "probe_template" in table:
        sides = [
            part.assign(template=side + " " + table.get(f"{side}_template", ""))
            for side, part in zip(SIDES, sides, strict=True)
        ]
    both = pd.concat(sides, ignore_index=True)
    both = both.drop(columns="template", errors="ignore") if "sample" in fields else both
    rows = both.groupby(list(both), sort=False).ngroup().to_numpy()
    samples = both.iloc[np.unique(rows, return_index=True)[1]].reset_index(drop=True)
    samples, rows = samples.rename(columns={"sample": "name", "template": "name"}), rows.reshape(2, -1)
    if format.subject_part or format.subject_pattern:
        found = _from_paths(samples["subject"], format)
        samples = samples.assign(**found.drop(columns=["name"] * ("name" in samples)))
    if "finger" in samples:
        samples["finger"] = samples["finger"].map(
            {name: loose_id(name) for name in samples["finger"].unique()}
        )

    # A spreadsheet may have turned 001 into 1 in one column and not in the other.
    spelled = [samples["subject"].iloc[np.unique(side)].unique() for side in rows]
    loose = [{loose_id(name): name for name in names} for names in spelled]
    notes = []
    if all(len(names) == len(found) for names, found in zip(spelled, loose, strict=True)):
        samples["subject"] = (
            samples["subject"]
            .map({name: loose[0].get(key, name) for key, name in loose[1].items()})
            .fillna(samples["subject"])
        )
    else:
        notes.append(
            "Some subjects differ only in case or in leading zeros. They are counted as different people."
        )
    merged = samples.groupby(list(samples), sort=False).ngroup().to_numpy()
    return samples.drop_duplicates(ignore_index=True), merged[rows], notes


def _genuine(table: pd.DataFrame, samples: pd.DataFrame, rows: np.ndarray, label: str) -> np.ndarray:
    same_person, same_finger = (
        np.equal(*pd.factorize(samples[name])[0][rows]) if name in samples else np.ones(len(table), bool)
        for name in ("subject", "finger")
    )
    paths = samples["subject"].str.contains(r"[/\\]").any()
    if "label" not in table:
        if (
            paths
            and np.all(rows[0] == rows[1], where=same_person)
            and samples["subject"].str.contains(r"\.\w+$").all()
        ):
            raise InputError(f"{label} seems to name files, not people. {PATH_HINT}")
        return same_person & same_finger
    words = {
        cell: LABELS.get(re.sub(r"(?<=[a-z])[-_ ]|[.,]0+$", "", cell.lower()))
        for cell in table["label"].unique()
    }
    stated = table["label"].map(words)
    unread = table["label"][stated.isna()]
    refuse(
        label,
        [
            (row, f"the label {cell!r} is neither genuine (1) nor impostor (0)")
            for row, cell in unread.items()
        ],
    )
    genuine = stated.to_numpy(bool)
    if (wrong := genuine & ~same_person).any():
        first = samples["subject"].iloc[rows[:, wrong.argmax()]]
        hint = PATH_HINT if paths else "1 must mean genuine, and a person must have one identifier."
        raise InputError(
            f"{label} labels two different people genuine in {count(wrong.sum(), 'row')}, first in row "
            f"{table.index[wrong.argmax()]}: {' and '.join(first)}. {hint}"
        )
    if "finger" in samples:
        clash = table.index[genuine != (same_person & same_finger)]
        refuse(label, [(row, "the label contradicts the subjects and fingers") for row in clash])
    return genuine


def _people(
    table: pd.DataFrame, subjects: np.ndarray, rows: np.ndarray, label: str, keep: Sequence[str]
) -> pd.DataFrame | None:
    """From columns such as probe_gender and bio_ref_gender."""
    usual = {other: name for name in ("gender", "age") for other in SYNONYMS[name]}
    identifiers = {ending for endings in FIELDS.values() for ending in endings} | set(FIELDS)
    sides, step = [], table.index.max() + 1
    for i, prefixes in enumerate(SIDES.values()):
        found = {c: c.removeprefix(p + "_") for c in table for p in prefixes if c.startswith(p + "_")}
        names = {column: usual.get(name, name) for column, name in found.items() if name not in identifiers}
        part = table[list(names)].rename(columns=names)
        if names:
            part = part.loc[:, ~part.columns.duplicated()].assign(subject=subjects[rows[i]])
            sides.append(part.drop_duplicates().rename(index=lambda row, shift=i * step: row + shift))
    if not sides:
        return None
    stated = pd.concat(sides).fillna("").astype("str")
    people, problems = collect_people(stated, stated["subject"].unique(), keep, per_sample=True)
    refuse(label, [(row % step, cause) for row, cause in problems])
    return people if len(people.columns) else None


def read_scores(
    source: Path | pd.DataFrame, format: ScoreFormat | None = None, attributes: Sequence[str] = ()
) -> tuple[dict[str, Trials], pd.DataFrame | None, list[str]]:
    """Each method's trials, the people's attributes if the file holds any, and notes for the report."""
    format, label = format or ScoreFormat(), table_name(source)
    scores = [column_name(name) for name in format.score] or ["score"]
    table = _read(source, format, scores)
    samples, rows, notes = _samples(table, format, label)
    genuine = _genuine(table, samples, rows, label)
    if "label" not in table and "finger" not in samples:
        notes.append(
            "The scores come with no fingers or labels, so equal subjects are taken to mean genuine."
        )
    people = _people(table, samples["subject"].to_numpy(object), rows, label, attributes)
    notes += [] if people is None else people.attrs.get("notes", [])

    methods = table["method"] if "method" in table else pd.Series("", table.index)
    if methods.nunique() > 1:
        refuse(label, [(row, "the method is blank") for row in table.index[methods == ""]])
    if methods.nunique() > 100:
        raise InputError(
            f"{label} names {methods.nunique():,} methods, and the limit is 100. Check its method column."
        )
    # Names are samples only if they tell the rows apart, and the fingers are known where they matter.
    pairs = pd.DataFrame({"method": pd.factorize(methods)[0], "pair": rows[0] * len(samples) + rows[1]})
    unknown_fingers = (
        "finger" not in samples and (np.equal(*pd.factorize(samples["subject"])[0][rows]) & ~genuine).any()
    )
    named = "name" in samples and not unknown_fingers and pairs.duplicated().mean() < 0.05
    trials = {}
    for column in scores:
        values = to_numbers(table[column], label)
        cause = f"{column} is infinite; leave it blank to count a failure"
        refuse(label, [(row, cause) for row in table.index[np.isinf(values)]])
        for method in methods.unique():
            keep = (methods == method).to_numpy()
            name = " ".join(filter(None, [method, column if len(scores) > 1 else ""])) or "matcher"
            itself, distinct = keep & named & (rows[0] == rows[1]), named
            if itself.any():
                # Each side may number its samples from 1, so equal names must also score as copies do.
                alike = pd.Series(-values if format.distances else values)
                distinct = bool(alike[itself].median() >= alike[keep & genuine & ~itself].quantile(0.9))
                if distinct:
                    keep = keep & ~itself
                    notes.append(
                        f"{name}: left out {count(itself.sum(), 'score')} of a sample against itself."
                    )
            chunk = (rows[0, keep], rows[1, keep], values[keep], genuine[keep])
            trials[name] = listed_trials(samples, chunk, has_samples=distinct, distances=format.distances)
    return trials, people, notes
