"""Every cell of every table, against the slow audit in `tests/oracle`. Quick and broad cases come first."""

import math
import re
from collections import defaultdict, namedtuple
from dataclasses import replace
from fnmatch import fnmatchcase
from functools import cache
from itertools import product
from pathlib import Path

import pytest
from hypothesis import Phase, assume, given, settings
from hypothesis import strategies as st
from oracle import cases, fairness, impossibility
from oracle.audit import methods_of, slow_audit
from oracle.cases import COLUMNS, LISTS, MATRICES, PROTOCOLS, Case, can_be_audited, make_study
from oracle.cells import agrees, is_definite, published_row, select
from oracle.compare import BOUNDED, EXEMPT, Fault, disagreements
from oracle.product import run_audit
from oracle.shuffles import could_be_quantile, shuffled_quantities, shuffled_searches

LOOSE = {"operating_points": ("eer", "fmr=0.1", "fnmr=0.2"), "findings_point": "fmr=0.1", "max_ratio": 2}
LOOSE |= {"referral_band": ("fmr=0.3", "fmr=0.05")}
PROBE = {"impostor_group": "probe"}
OWN_FINGERS = {"same_person_impostors": True}
AT_EER = {"operating_points": ("eer",)}
WIDE_BAND = {"band": (0.4, 2.5), "max_ratio": 3}
OTHER_READINGS = {"gap_relative_to": "larger", "strict_point": "fmr=0.2", "zfir_point": "fnmr=0.1"}
PAPER_GROUPS = ("age", "gender", "region")

# Many errors in few pairs, so that intervals are narrow enough for verdicts.
EVEN = Case("fvc", people=60, fingers=1, samples=6, separation=0.6, steps=8, settings=AT_EER | WIDE_BAND)
BIASED = replace(EVEN, separation=1.6, bias=1.2, settings=AT_EER | {"max_ratio": 1.25})
FEW = Case(
    people=24, fingers=1, samples=4, separation=4, goats=2, wolves=1, twins=1,
    settings={"operating_points": ("fmr=0.01",)},
)  # fmt: skip

FIXED = {
    "failures and crossed groups": Case(
        "full", people=16, fingers=1, samples=3, ragged=True, attributes=("age", "gender"), bias=0.7,
        failed_images=2, failed_pairs=0.02, settings=LOOSE,
    ),
    "probe rule, distances and unknowns": Case(
        people=11, unknown=3, attributes=("gender", "region"), distances=True, bias=0.7,
        settings=LOOSE | PROBE | OWN_FINGERS | {"threshold": 9},
    ),
    "biased": BIASED,
    "even-handed": EVEN,
    "three even-handed groups": replace(EVEN, attributes=("site",), separation=0.3),
    "three groups, some biased": replace(BIASED, attributes=("gender", "age"), unknown=4, bias=1.5),
    "two methods on different people": Case(
        "list", people=11, methods=("mc", "lbp"), absent=2, steps=2, failed_pairs=0.03,
        settings=LOOSE | {"tolerance": 0.1, "band": (0.5, 1.5)},
    ),
    "development split": Case(
        "development", people=16, failed_images=3, separation=2.5, settings=LOOSE | {"threshold": 1}
    ),
    "streamed": Case(
        "asymmetric", people=10, streamed=True, coarse=True, failed_pairs=0.05, settings=LOOSE | OWN_FINGERS
    ),
    "a finger under two names": Case("list", people=10, separation=4, mislabelled=True, distances=True),
    "the paper": Case(
        "full", people=14, fingers=1, samples=3, attributes=PAPER_GROUPS, methods=("lbp", "mc"),
        failed_images=2, separation=1.5, bias=0.8, paper=True,
    ),
    "the paper with verdicts": replace(
        BIASED, attributes=PAPER_GROUPS, unknown=3, bias=1.5, methods=("mc", "pc"), paper=True,
        settings={"paper": OTHER_READINGS, "band": (0.7, 1.4)},
    ),
    "upper triangle with ties": Case(
        "upper", people=9, steps=1, settings={"operating_points": ("fnmr=0", "fmr=0")}
    ),
    "lower triangle": Case("lower", people=9, separation=4, mislabelled=True, single_precision=True),
    "across sessions": Case("cross-session", samples=3, ragged=True, failed_images=1, settings=LOOSE | PROBE),
    "ordered with self": Case("ordered with self", people=8, settings=LOOSE | PROBE | OWN_FINGERS),
    "streamed by probe": Case("fvc", people=14, samples=3, streamed=True, settings=LOOSE | PROBE),
    "fingers without names": Case("list of fingers", people=8, failed_images=4, settings=LOOSE),
    "labels without fingers": Case("list of labels", people=8, settings=LOOSE | OWN_FINGERS),
    "pairs chosen by group": Case("list within groups", people=10, separation=3, settings=LOOSE),
    "a group without FNMR": Case(people=8, fingers=1, failed_images=4, settings=LOOSE),
    "equal base rates": Case(people=6, attributes=("age",), settings=LOOSE),
    "a trivial matcher": replace(EVEN, separation=0.1),
    "no attributes": Case(people=5, attributes=(), settings=LOOSE),
    "a tiny group stops the gate": replace(
        EVEN, attributes=("age",), settings=AT_EER | {"max_ratio": 1000, "age_cuts": (45, 80)}, oldest=2
    ),
    "alike fingers of one person": Case(people=3, attributes=(), own_fingers=3),
    "one method has only two women": replace(EVEN, methods=("mc", "lbp"), absent=22),
    "one method has no women": replace(EVEN, methods=("mc", "lbp"), absent=24),
    "gaps exactly at their limits": Case(seed=7, people=10, fingers=1, samples=3, separation=1.5),
    "a group without PPV": Case(people=7, fingers=1, separation=1, settings={"operating_points": ("fmr=0",)}),
    "a group's EER below a run of other groups' scores": Case(people=7, fingers=1, separation=3),
    "own fingers that look like one": Case(people=3, attributes=(), own_fingers=9),
    "a directed list by probe": Case("list within groups", people=8, fingers=1, settings=PROBE),
    "captures with failures and tiny groups": Case(
        "full", people=14, samples=3, ragged=True, attributes=("age", "gender"), unknown=1, failed_images=3,
        failed_pairs=0.03, methods=("mc", "lbp"), grades=9973, settings=LOOSE,
    ),
    "captures with ties, streamed": Case(
        "ordered with self", people=9, samples=3, grades=7, steps=2, distances=True, streamed=True,
        settings=LOOSE | PROBE | OWN_FINGERS,
    ),
    "captures and a development split": Case(
        "development", people=16, failed_images=3, grades=23, settings=LOOSE | {"threshold": 1}
    ),
    "captures of which few are graded": Case(people=8, fingers=1, grades=97, ungraded=0.6, separation=3),
    "captures all ungraded and doubtful": Case(people=6, grades=1, ungraded=1, doubtful=1),
    "captures whose doubtful images hold the errors": Case(seed=9, people=10, separation=4, grades=97),
    "no shuffles": Case(
        people=15, attributes=("gender", "site"), methods=("mc", "lbp", "pc"), separation=1.5, bias=1.5,
        shuffled=False, settings=LOOSE | {"baseline": "lbp"},
    ),
    "no shuffles, by probe and with unknowns": Case(
        "cross-session", people=13, samples=3, unknown=3, shuffled=False, pairs_known=False,
        goats=1, wolves=1, methods=("mc", "lbp"), absent=2, settings=LOOSE | PROBE | {"threshold": 1},
    ),
    "two methods with a development split": Case(
        "development", people=16, fingers=1, samples=3, methods=("mc", "lbp"), shuffled=False, settings=LOOSE
    ),
    "adjusted for everything": Case(
        "list", people=16, fingers=1, samples=3, blanks=0.05, bias=1.5, separation=3,
        settings=AT_EER | {"adjust_for": tuple(COLUMNS)},
    ),
    "adjusted by probe, for cuts and for an attribute": Case(
        "fvc", people=14, fingers=1, samples=4, attributes=("age", "gender"), methods=("mc", "lbp"),
        settings=AT_EER | PROBE | {"adjust_for": ("gender", "sensor", "warmth"), "cuts": {"warmth": (24,)}},
    ),
    "a few make most errors": FEW,
    "a few make most errors, by probe": replace(FEW, settings=FEW.settings | PROBE),
    "a few make most errors, among too many pairs": replace(FEW, pairs_known=False),
    "two methods, and people without genuine pairs": Case(
        people=9, fingers=1, ragged=True, methods=("mc", "lbp"), settings=AT_EER | {"threshold": 1}
    ),
    "every genuine pair is rejected, in each stratum": Case(
        "list", seed=1, people=12, fingers=1, samples=3,
        settings=AT_EER | {"threshold": 9, "adjust_for": ("days", "room")},
    ),
}  # fmt: skip


Result = namedtuple("Result", "published expected gate faults")


def audit_both_ways(case):
    study = make_study(case)
    published, gate = run_audit(study)
    expected, expected_gate = slow_audit(study, published)
    faults = list(disagreements(published, expected))
    if not agrees(gate, expected_gate):
        faults.append(Fault("gate", "status", f"{gate}, but the oracle has {expected_gate}"))
    return Result(published, expected, gate, faults)


@cache
def fixed(name):
    return audit_both_ways(FIXED[name])


def fixed_cells(side):
    """For each table and column, its cells in all the fixed cases."""
    cells = defaultdict(list)
    for name in FIXED:
        for table, rows in getattr(fixed(name), side).items():
            for row in rows:
                for column, cell in row.items():
                    cells[table, column].append(cell)
    return cells


@pytest.mark.parametrize("name", FIXED)
def test_fixed_cases_equal_the_oracle(name):
    assert fixed(name).faults == []


def gate_at(case, max_ratio):
    result = audit_both_ways(replace(case, settings=case.settings | {"max_ratio": max_ratio}))
    assert result.faults == []
    return result.gate


def test_the_gate_fails_only_beyond_the_corrected_limit():
    rows = fixed("biased").published["gate"]
    plain, corrected = (max(row[column] for row in rows) for column in ("low", "corrected_low"))
    assert gate_at(BIASED, corrected * 0.999) == 3
    assert gate_at(BIASED, (plain + corrected) / 2) == 4


def test_the_gate_passes_without_correction():
    widest = max(max(row["high"], 1 / row["low"]) for row in fixed("even-handed").published["gate"])
    assert gate_at(EVEN, widest * 1.001) == 0
    assert gate_at(EVEN, widest * 0.999) == 4


def test_a_tiny_group_alone_keeps_the_gate_from_passing():
    result = fixed("a tiny group stops the gate")
    assert {row["outcome"] for row in result.published["gate"]} == {"within the limit"}
    assert result.gate == 4


def is_telling(cell):
    return is_definite(cell) and (cell is True or cell not in (0, 1, math.inf))


def test_each_checked_column_meets_a_telling_value():
    untold = {key for key, cells in fixed_cells("expected").items() if not any(map(is_telling, cells))}
    # Too few pairs to bound these under 100%. They do tell at looser targets.
    unbounded = set(product(["performance", "table1"], ["fnmr_at_fmr_0.001_high", "fmr_at_fnmr_0.001_high"]))
    assert untold == unbounded | {(table, column) for table, columns, _ in BOUNDED for column in columns}


@pytest.mark.parametrize(
    ("table", "column", "outcomes"),
    [
        ("differentials", "verdict", {"equivalent", "disparate", "inconclusive"}),
        ("differentials", "alarm", {True, False}),
        ("differentials", "test", {"permutation", "interval", "none"}),
        ("differentials", "near_miss_alarm", {True, False}),
        ("adjusted", "alarm", {True, False}),
        ("adjusted", "adjusted_for", {*COLUMNS, "gender", "quality"}),
        ("concentration", "unit", {"person", "pair"}),
        ("concentration", "metric", {"fmr", "fnmr"}),
        ("gate", "outcome", {"within the limit", "over the limit", "cannot tell"}),
        ("criteria", "verdict", {"holds", "fails", "inconclusive", None}),
        ("criteria", "by_difference", {"holds", "fails", "undefined"}),
        ("criteria", "by_ratio", {"holds", "fails", "undefined"}),
        ("gaps", "mainly", {"head count", "the choice of pairs", "the matcher", None}),
        ("sweep", "exception", {"trivial matcher", "no false matches", "equal base rates", None}),
        ("impossibility", "conflict", {True, False}),
        ("impossibility", "by_difference", {"holds", "fails", "undefined"}),
        ("impossibility", "by_ratio", {"holds", "fails", "undefined"}),
        ("operating_points", "resolved", {True, False}),
        ("group_thresholds", "resolved", {True, False}),
        ("doubtful_images", "marked", {True, False}),
        ("table2", "gap_verdict", {"equivalent", "disparate", "inconclusive"}),
        ("table3", "gap_verdict", {"equivalent", "disparate", "inconclusive"}),
    ],
)
def test_the_fixed_cases_reach_every_outcome(table, column, outcomes):
    assert {row[column] for name in FIXED for row in fixed(name).published.get(table, [])} == outcomes


def test_the_fixed_cases_give_every_claim_a_value():
    rows = [row for name in FIXED for row in fixed(name).published.get("claims", [])]
    valued = {(row["source"], row["claim"]) for row in rows if row["value"] is not None}
    assert valued == {(row["source"], row["claim"]) for row in rows}


def test_counts_are_published_as_whole_numbers():
    published = fixed_cells("published")
    for key, cells in fixed_cells("expected").items():
        if {type(cell) for cell in cells} - {type(None)} == {int}:
            assert {type(cell) for cell in published[key]} <= {int, type(None)}, key


def test_each_exemption_names_a_column():
    published = fixed_cells("published")
    for table, patterns, _ in EXEMPT:
        for pattern in patterns:
            assert any(name == table and fnmatchcase(column, pattern) for name, column in published), pattern


def test_a_new_table_column_or_row_is_a_fault():
    published, expected, _, _ = fixed("no attributes")
    first, *rest = published["groups"]
    for change in (
        {"new": []},
        {"groups": [first | {"new": 1}, *rest]},
        {"groups": [first, first, *rest]},
        {"groups": rest},
        {"groups": [first | {"value": first["value"] + 1e-6}, *rest]},
        {"groups": [first | {"value": None}, *rest]},
    ):
        assert len(list(disagreements(published | change, expected))) == 1


def test_only_the_adapter_imports_the_product():
    files = Path(cases.__file__).parent.glob("*.py")
    statement = re.compile(r"^\s*(from|import) veinaudit", re.MULTILINE)
    importing = [file.name for file in files if statement.search(file.read_text())]
    assert importing == ["product.py"]


@pytest.mark.parametrize(("rule", "streamed"), [("both", False), ("probe", False), ("both", True)])
def test_shuffled_columns_agree_with_a_plain_reshuffling(rule, streamed):
    chosen = AT_EER | {"impostor_group": rule}
    study = make_study(
        Case(people=14, fingers=1, samples=4, separation=1, bias=0.8, streamed=streamed, settings=chosen)
    )
    published = run_audit(study).tables
    [method] = methods_of(study)
    threshold = method.thresholds["eer"]
    draws = shuffled_quantities(method, "gender", threshold, 300, approximate=streamed)

    for row in select(published["criteria"], basis="shuffled"):
        gaps = [fairness.widest(values, fairness.CRITERIA[row["criterion"]]) for values in draws]
        assert could_be_quantile(row["difference"], 0.5, 200, [difference for difference, _ in gaps]), row
        assert could_be_quantile(row["ratio"], 0.5, 200, [ratio for _, ratio in gaps]), row

    indices = [fairness.index_values(values["fmr"], values["fnmr"]) for values in draws]
    for index in indices[0]:
        row = published_row(published["indices"], index=index)
        for column, level in (("shuffled_low", 0.025), ("shuffled", 0.5), ("shuffled_high", 0.975)):
            assert could_be_quantile(row[column], level, 200, [found[index] for found in indices]), row

    row = published_row(published["sweep"], operating_point="eer")
    gaps = [fairness.widest(values, impossibility.THREE_CRITERIA) for values in draws]
    assert could_be_quantile(row["shuffled_absolute"], 0.5, 200, [difference for difference, _ in gaps])
    assert could_be_quantile(row["shuffled_relative"], 0.5, 200, [ratio - 1 for _, ratio in gaps])


def test_the_shuffled_search_agrees_with_a_search_in_each_plain_reshuffling():
    study = make_study(Case(people=12, fingers=1, samples=3, separation=1.5, steps=2, settings=AT_EER))
    published = run_audit(study).tables
    [method] = methods_of(study)
    thresholds = {row["threshold"] for row in published["sweep"]}
    searches = shuffled_searches(method, "gender", thresholds, 150)
    [row] = published["impossibility"]
    for scale in ("absolute", "relative"):
        least = [search[scale] for search in searches]
        for end, level in (("_low", 1 / 201), ("", 0.5), ("_high", 200 / 201)):
            assert could_be_quantile(row[f"shuffled_{scale}{end}"], level, 200, least), (scale, end)


# A study comes from a seed, so shrinking takes a minute and simplifies little.
UNSHRUNK = settings(phases=[Phase.generate])


# Whose columns a form may have, if not those of people and of samples.
OWNERS = dict.fromkeys(LISTS, ("person", "sample", "pair"))
OWNERS |= dict.fromkeys(["list of fingers", "list of labels"], ("person", "pair"))


def one_of(*choices):
    return st.sampled_from(choices)


@st.composite
def any_case(draw, forms, paper=False):
    distances = draw(st.booleans())
    chosen = {
        "operating_points": draw(one_of(("eer", "fmr=0.1"), ("fmr=0.25", "fnmr=0.2"), ("fnmr=0", "fmr=0"))),
        "threshold": draw(one_of(None, 9 if distances else 1)),
        "impostor_group": draw(one_of("both", "probe")),
        "same_person_impostors": draw(st.booleans()),
        "age_cuts": draw(one_of((45,), (30, 50))),
        "band": draw(one_of((0.8, 1.25), (0.5, 1.5), (0.7, 3))),
        "tolerance": draw(one_of(0.01, 0.1)),
        "referral_band": draw(one_of(("fmr=0.01", "fmr=0.001"), ("fmr=0.1", "fnmr=0.1"))),
        "max_ratio": draw(one_of(1.5, 30, None)),
    }
    case = Case(
        form=draw(st.sampled_from(forms)),
        seed=draw(st.integers(0, 10_000)),
        people=draw(st.integers(9, 15)),
        fingers=draw(one_of(2, 1)),
        samples=draw(one_of(2, 3)),
        ragged=draw(st.booleans()),
        attributes=draw(
            one_of(("gender",), ("region",), ("age", "gender"), ("gender", "region"), PAPER_GROUPS)
        ),
        unknown=draw(one_of(0, 1, 3)),
        separation=draw(one_of(1.5, 2.5, 7)),
        bias=draw(one_of(0, 1)),
        steps=draw(one_of(64, 4, 1)),
        failed_images=draw(one_of(0, 2)),
        failed_pairs=draw(one_of(0, 0.05)),
        mislabelled=draw(st.booleans()),
        distances=distances,
        single_precision=draw(st.booleans()),
        methods=draw(one_of(("mc",), ("mc", "lbp"))),
        absent=draw(one_of(0, 2)),
        streamed=draw(one_of(False, False, True)),
        coarse=draw(one_of(False, False, True)),
        shuffled=draw(st.booleans()),
        pairs_known=draw(one_of(True, True, False)),
        goats=draw(one_of(0, 1)),
        wolves=draw(one_of(0, 0, 1)),
        twins=draw(one_of(0, 1)),
        blanks=draw(one_of(0, 0.1)),
        paper=paper,
        settings=chosen,
    )
    if case.form in PROTOCOLS:
        case = replace(case, grades=draw(one_of(0, 5, 9973)), doubtful=draw(one_of(0.05, 0.3, 0)))
    columns = [
        name for name, (whose, _) in COLUMNS.items() if whose in OWNERS.get(case.form, ("person", "sample"))
    ]
    if case.absent or case.ragged:  # then the methods' samples differ, and cannot share a table
        columns = [name for name in columns if COLUMNS[name][0] != "sample" or len(case.methods) == 1]
    chosen["adjust_for"] = draw(one_of((), (), (), *((column,) for column in columns)))
    chosen["baseline"] = draw(one_of(None, case.methods[-1]))
    assume(can_be_audited(make_study(case)))
    return case


@settings(UNSHRUNK, max_examples=12)
@given(any_case(MATRICES))
def test_any_matrix_equals_the_oracle(case):
    assert audit_both_ways(case).faults == []


@settings(UNSHRUNK, max_examples=12)
@given(any_case(LISTS))
def test_any_list_equals_the_oracle(case):
    assert audit_both_ways(case).faults == []


@settings(UNSHRUNK, max_examples=12)
@given(any_case(PROTOCOLS))
def test_any_protocol_equals_the_oracle(case):
    assert audit_both_ways(case).faults == []


@settings(UNSHRUNK, max_examples=8)
@given(any_case(MATRICES + LISTS + PROTOCOLS, paper=True))
def test_any_paper_audit_equals_the_oracle(case):
    assert audit_both_ways(case).faults == []
