from statistics import median, pstdev

import numpy as np
import pytest

from veinaudit.recognition.fusion import fuse


def slow_normalised(scores, cohort):
    """As docs/methods.md has it: less both samples' medians against the cohort, over the spread."""
    size = len(scores)
    against = {i: [scores[i, j] for j in cohort if j != i] for i in range(size)}
    centre = [median(against[i]) for i in range(size)]
    deviations = [score - centre[i] for i in range(size) for score in against[i]]
    spread = max(np.quantile(deviations, 0.9) / 1.28, pstdev(deviations) / 10)
    result = np.empty((size, size))
    for i, j in np.ndindex(size, size):
        result[i, j] = (scores[i, j] - centre[i] - centre[j] + median(centre)) / spread
    return result


def fused(members, cohort, folder):
    paths = [folder / f"{number}.npy" for number in range(len(members))]
    for path, scores in zip(paths, members, strict=True):
        np.save(path, scores.astype(np.float32))
    size = len(members[0])
    return np.load(fuse(paths, np.isin(np.arange(size), cohort), [""] * size, folder / "fused.npy"))


@pytest.fixture
def members():
    """Three methods on different scales, each with samples that score high against everybody."""
    rng = np.random.default_rng(0)
    noise, lamb = rng.normal(size=(3, 14, 14)), rng.normal(size=(3, 14, 1))
    scores = noise + lamb + (noise + lamb).transpose(0, 2, 1)
    mostly_zero = np.where(scores[2] > np.quantile(scores[2], 0.95), scores[2], 0)
    return [scores[0], 50 * scores[1] + 300, mostly_zero]


def test_the_fused_score_is_the_mean_of_normalised_scores(members, tmp_path):
    cohort = [0, 2, 3, 5, 6, 7, 9, 12]
    expected = np.mean([slow_normalised(scores, cohort) for scores in members], axis=0)
    np.testing.assert_allclose(fused(members, cohort, tmp_path), expected, atol=1e-4)


def test_where_a_method_fails_the_others_decide(members, tmp_path):
    first, second, _ = members
    first[0] = first[:, 0] = first[1, 2] = second[1, 2] = np.nan
    found = fused([first, second], range(3, 14), tmp_path)
    np.testing.assert_allclose(found[0], slow_normalised(second, range(3, 14))[0], atol=1e-4)
    assert np.argwhere(np.isnan(found)).tolist() == [[1, 2]]
