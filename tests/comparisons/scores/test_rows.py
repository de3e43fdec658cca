"""Every row is a trial or is accounted for, and no ordinary file is refused."""

import numpy as np
import pandas as pd
import pytest
from comparisons.scores.studies import (
    headline,
    is_genuine,
    listed,
    rates,
    rates_of,
    read,
    said,
    study,
    tables,
)
from hypothesis import given
from hypothesis import strategies as st

from veinaudit.comparisons.pairs import Chunk
from veinaudit.comparisons.scores.evidence import find_failure_code, outranks

pytestmark = pytest.mark.usefixtures("no_report")
SAMPLES, MATRIX, PAIRS = study()
GENUINE = is_genuine(PAIRS)
SELVES = listed(SAMPLES, MATRIX, SAMPLES.index, SAMPLES.index)


def with_paths(pairs):
    for side in ("reference", "probe"):
        path = pairs[f"{side}_subject"] + "/" + pairs[f"{side}_finger"] + pairs[f"{side}_sample"]
        pairs = pairs.assign(**{f"{side}_sample": path})
    return pairs


def test_the_counts_add_up_to_the_rows_of_the_file(tmp_path):
    table = PAIRS.assign(label=np.where(GENUINE, "target", "nontarget"), comment="x")
    table.loc[[0, 3, 9], "score"] = np.nan  # one of each kind
    table.loc[20, "label"] = "target"
    table = pd.concat(
        [table, table[100:107], SELVES[:5].assign(label="target"), table[:4].assign(label="spoof")]
    )
    text = said(table, tmp_path)
    assert len(table) == 1144 == 47 + 1006 + 71 + 3 + 4 + 7 + 5 + 1
    assert (
        "Of the 1,144 rows: 47 genuine, 1,006 impostor, 71 of one person's different fingers, 3 failed, "
        "4 spoofs, 7 repeats, 5 self-comparisons, 1 left out because"
    ) in text
    assert all(repr(name) in text for name in table)


def test_the_counts_add_up_to_the_cells_of_a_matrix(tmp_path):
    samples = SAMPLES.assign(is_spoof=SAMPLES.index >= 42)
    assert (
        "Of the 2,304 cells: 42 genuine, 756 impostor, 63 of one person's different fingers, 0 failed, "
        "540 spoofs, 861 repeats, 42 self-comparisons."
    ) in said(MATRIX, tmp_path, samples=samples)


@pytest.mark.parametrize("score", [0.0, 99.0, np.nan, "genuine"])
def test_a_sample_against_itself_is_known_by_its_name(score):
    selves = SELVES.assign(score=PAIRS.score[GENUINE].to_numpy() if score == "genuine" else score)
    table = pd.concat([selves, PAIRS])
    assert headline(with_paths(table)) == rates_of(PAIRS)
    if score != "genuine":
        assert headline(table) == rates_of(PAIRS)


@pytest.mark.parametrize("each", [1, 2])
def test_samples_numbered_on_each_side_are_not_taken_for_one(each, tmp_path):
    samples, matrix, _ = study(samples=2 * each)
    early = samples["sample"].astype(int) <= each
    rows, columns = np.nonzero(early.to_numpy()[:, None] & ~early.to_numpy())
    samples["sample"] = (samples["sample"].astype(int) - 1) % each + 1
    pairs = listed(samples, matrix, rows, columns)
    assert headline(pairs) == rates_of(pairs)
    assert "Each side numbers its own" in said(pairs, tmp_path)


@pytest.mark.parametrize(
    "marks",
    [
        {"attack": ("replay", "-")},
        {"probe_is_spoof": (True, False)},
        {"key": ("Spoof", "bonafide")},
        {"label": ("attack", "bona fide")},
        {"probe_live": (0, 1)},
        {"probe_type": ("morph", "bonafide")},
        {"attack_id": ("A07", "A00")},
    ],
    ids=str,
)
def test_spoofs_are_set_apart(marks):
    [(column, (attack, live))] = marks.items()
    table = pd.concat([PAIRS.assign(**{column: live}), PAIRS[GENUINE].assign(score=0.0, **{column: attack})])
    assert headline(table) == rates_of(PAIRS) and read(table).accounts["matcher"].spoofs == 48


@pytest.mark.parametrize("share", [0.999, 0.7])
def test_missing_pairs_leave_a_list_unordered(share):
    table = PAIRS[GENUINE | (np.random.default_rng(0).random(len(PAIRS)) < share)].iloc[:-1]
    table = pd.concat([table, listed(SAMPLES, MATRIX + 0.1, [9], [1])])  # and one pair is there both ways
    assert read(table).trials["matcher"].direction.symmetric
    assert not read(table, ordered=True).trials["matcher"].direction.symmetric
    assert (
        tables(table)["performance"].impostor.item() == (table.reference_subject != table.probe_subject).sum()
    )


def test_a_gallery_and_both_directions_are_ordered():
    rows, columns = np.nonzero(~np.eye(48, dtype=bool))
    every = listed(SAMPLES, MATRIX + np.tri(48) / 10, rows, columns)
    for table in (every, every[(every.reference_sample == "1") & (every.probe_sample != "1")]):
        assert not read(table).trials["matcher"].direction.symmetric
        assert headline(table) == rates_of(table)


def test_sessions_tell_numbered_samples_apart():
    samples = SAMPLES.assign(session=SAMPLES["sample"], sample="1")
    assert headline(listed(samples, MATRIX, *np.triu_indices(48, 1))) == rates_of(PAIRS)


def test_identifiers_with_a_table_for_each_side(tmp_path):
    gallery = pd.DataFrame(
        {"TEMPLATE_ID": [1, 1, 2, 3], "SUBJECT_ID": list("aabc"), "FILENAME": list("wxyz")}
    )
    (tmp_path / "utt2spk").write_text("1 c\n2 a\n3 b\n4 a\n")
    table = pd.DataFrame(
        [(r, p, r * p / 7) for r in (1, 2, 3) for p in (1, 2, 3, 4)], columns=["ref", "probe", "score"]
    )
    genuine = table.ref.map({1: "a", 2: "b", 3: "c"}) == table.probe.map({1: "c", 2: "a", 3: "b", 4: "a"})
    found = headline(table, samples=gallery, probe_samples=tmp_path / "utt2spk")
    assert found == rates(table.score[genuine], table.score[~genuine])


SCORES = {
    "counts of matches": lambda rng, mean: rng.poisson(mean),
    "shares of matches": lambda rng, mean: rng.poisson(mean) / rng.integers(50, 300, len(mean)),
    "four matches or none": lambda rng, mean: (lambda n: n * (n >= 4))(rng.poisson(2 * mean)),
    "clipped at both ends": lambda rng, mean: np.clip(rng.normal(mean / 10, 0.2), 0, 1),
    "two decimals": lambda rng, mean: rng.normal(mean / 10, 0.05).round(2),
    "whole and signed": lambda rng, mean: rng.normal(mean, 1).round(),
    "heavy tails": lambda rng, mean: mean + rng.standard_t(2, len(mean)),
    "zero under a threshold": lambda rng, mean: (lambda s: s * (s > 3))(rng.normal(mean, 1)),
}


@pytest.mark.parametrize("kind", SCORES)
@given(st.integers(0, 10**6), st.integers(4, 30), st.sampled_from([0.02, 0.3, 1.5]), st.booleans())
def test_ordinary_scores_hold_no_code(kind, seed, people, impostor_mean, distances):
    rng = np.random.default_rng(seed)
    reference, probe = np.triu_indices(3 * people, 1)
    genuine = reference // 3 == probe // 3
    quality = rng.uniform(0.3, 1.5, 3 * people)
    scores = SCORES[kind](rng, np.where(genuine, 10, impostor_mean) * quality[reference] * quality[probe])
    pairs = Chunk(reference, probe, (-1.0 if distances else 1.0) * scores, genuine)
    assert find_failure_code(pairs, distances) is None


def test_outranks_counts_ties_half():
    first, second = np.array([1, 2, 3, np.nan]), np.array([2.0, 2, 0, 5])
    assert outranks(first, second) == pytest.approx((1 + 2 + 3) / 12)
    assert np.isnan(outranks(first[1:], second))
