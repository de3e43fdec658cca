"""Holds each cell of each published table against the oracle's."""

from collections import namedtuple
from fnmatch import fnmatchcase

from oracle.cells import agrees

Fault = namedtuple("Fault", "table column detail")

# The columns that tell rows apart, where a table has them.
KEYS = (
    *("method", "split", "operating_point", "attribute", "group", "versus", "given", "metric", "criterion"),
    *("basis", "index", "kind", "reference_row", "probe_row", "row", "decade", "gender", "source", "claim"),
    *("baseline", "measure", "adjusted_for", "stratum", "subject", "other_subject"),
)


def with_limits(*columns):
    return [f"{column}_{end}" for column in columns for end in ("low", "high")]


INTERVAL = "an interval's limit, which is judged by its coverage"
PROSE = "prose about columns that are checked"
EXEMPT = [
    ("parity", with_limits("observed", "equal_base_rate"), INTERVAL),
    ("gaps", with_limits("difference"), INTERVAL),
    ("gaps", with_limits("ratio", "matcher_ratio"), "checked, unless the gap is undefined or has one group"),
    ("conditional_disparity", ["low", "high"], INTERVAL),
    ("impossibility", ["conclusion"], PROSE),
    ("claims", ["detail"], PROSE),
    ("claims", ["low", "high"], INTERVAL),
    ("claims", ["published"], "quoted from the paper"),
    ("claims", ["verdict"], "each claim has a rule of its own, on limits and p-values"),
]
# These are held only to their range and order.
SHUFFLED = "random; a test of its own holds them against a plain reshuffling"
BOUNDED = [
    ("indices", ["shuffled", *with_limits("shuffled")], SHUFFLED),
    ("sweep", ["shuffled_absolute", "shuffled_relative"], SHUFFLED),
    ("impossibility", ["shuffled_absolute", *with_limits("shuffled_absolute")], SHUFFLED),
    ("impossibility", ["shuffled_relative", *with_limits("shuffled_relative")], SHUFFLED),
]


def is_exempt(table, column):
    patterns = [pattern for name, columns, _ in EXEMPT if name == table for pattern in columns]
    return any(fnmatchcase(column, pattern) for pattern in patterns)


def keyed(table, rows):
    """Rows that share their labels, as along a curve, are told apart by their order."""
    found = {}
    for row in rows:
        labels = {name: row[name] for name in KEYS if name in row}
        if table == "group_pairs":
            labels["group"], labels["versus"] = sorted([row["group"], row["versus"]])
        if table == "error_makers" and row["other_subject"]:
            labels["subject"], labels["other_subject"] = sorted([row["subject"], row["other_subject"]])
        found.setdefault(tuple(labels.values()), []).append(row | labels)
    return {(*key, i): row for key, alike in found.items() for i, row in enumerate(alike)}


def disagreements(published, expected):
    for table in sorted({*published, *expected}):
        if table not in expected:
            yield Fault(table, None, "the oracle does not know this table")
            continue
        found, wanted = keyed(table, published.get(table, [])), keyed(table, expected[table])
        for key in found.keys() - wanted.keys():
            yield Fault(table, None, f"extra row {key}")
        for key in wanted.keys() - found.keys():
            yield Fault(table, None, f"missing row {key}")
        for key in found.keys() & wanted.keys():
            yield from row_disagreements(table, key, found[key], wanted[key])


def row_disagreements(table, key, found, wanted):
    for column in found.keys() - wanted.keys():
        if not is_exempt(table, column):
            yield Fault(table, column, "neither checked nor exempt")
    for column in wanted:
        if column not in found:
            yield Fault(table, column, "missing column")
        elif not agrees(found[column], wanted[column]):
            yield Fault(table, column, f"{key}: {found[column]!r}, but the oracle has {wanted[column]!r}")
