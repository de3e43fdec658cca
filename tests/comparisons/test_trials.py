import numpy as np
import pandas as pd
import pytest
from evaluation.simulated import cohort

from veinaudit.comparisons.pairs import Direction, Split
from veinaudit.comparisons.trials import matrix_trials
from veinaudit.config.audit import AuditSettings
from veinaudit.errors import InputError
from veinaudit.evaluation.audit import evaluate
from veinaudit.evaluation.prose.wording import select


def audit_of(scores, samples, people=None, splits=None, failed=None, **settings):
    return evaluate({"m": matrix_trials(scores, samples, splits, failed)}, people, AuditSettings(**settings))


def test_worked_thousand_against_thousand():
    references = np.arange(2000) < 1000
    scores, finger = np.zeros((2000, 2000), np.float32), np.arange(2000) % 1000
    scores[np.arange(1, 1000), np.arange(1001, 2000)] = 1
    split = Split("all", finger, references, ~references, np.ones(2000, bool), Direction.ORDERED)
    samples = pd.DataFrame({"subject": finger, "finger": "1"})
    rows = select(
        audit_of(scores, samples, splits=[split], threshold=0.5).tables["groups"],
        operating_point="threshold=0.5",
    )
    assert rows[["errors", "trials"]].to_numpy().tolist() == [[0, 999_000], [1, 1000]]


def test_a_matrix_may_be_a_file_a_triangle_or_asymmetric(tmp_path):
    scores, samples, _ = cohort(8)
    expected = audit_of(scores, samples).tables["performance"]
    np.save(tmp_path / "m.npy", scores)
    with (tmp_path / "m.npy").open("ab") as file:
        file.write(b"trailer")
    for form in (
        tmp_path / "m.npy",
        np.triu(scores),
        np.where(np.tri(48, k=-1), scores, np.nan),
        np.asfortranarray(scores),
    ):
        pd.testing.assert_frame_equal(audit_of(form, samples).tables["performance"], expected)
    both = audit_of(scores + np.tri(48, dtype=np.float32) / 10, samples)
    assert both.tables["performance"].genuine[0] == 2 * expected.genuine[0]


def test_distances_need_the_flag_and_keep_their_units():
    scores, samples, _ = cohort(8)
    with pytest.raises(InputError, match=r"reversed.*add --distances"):
        audit_of(-scores, samples)
    with pytest.raises(InputError, match="leave out --distances"):
        evaluate({"m": matrix_trials(scores, samples, distances=True)}, None, AuditSettings())
    found = evaluate(
        {"m": matrix_trials(-scores, samples, distances=True)}, None, AuditSettings(threshold=-2)
    ).tables
    expected = audit_of(scores, samples, threshold=2).tables
    assert list(found["groups"].errors) == list(expected["groups"].errors)
    assert list(found["groups"].threshold) == list(-expected["groups"].threshold)
    assert list(found["score_summary"].q1) == list(-expected["score_summary"].q3)


def test_a_score_equal_to_the_fixed_threshold_is_rejected_in_single_precision():
    scores, samples, _ = cohort(4)
    rows = audit_of(np.full_like(scores, 0.3), samples, operating_points=(), threshold=0.3).tables["groups"]
    assert list(rows.value) == [0, 1]
