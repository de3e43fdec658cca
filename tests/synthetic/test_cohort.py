import numpy as np
import pandas as pd
import pytest

import veinaudit
from veinaudit.synthetic.cohort import draw_cohort


@pytest.mark.parametrize("seed", range(8))
def test_the_cohort_has_the_papers_shape_and_no_confounding(seed):
    people = draw_cohort(60, np.random.default_rng(seed))
    assert (people["gender"] == "male").sum() == 36
    assert (people["region"] == "European").sum() == 54
    assert people["age"].mean() == pytest.approx(37.9, abs=1)
    assert np.ptp((people["age"] > 45).groupby(people["gender"]).mean()) < 0.08


def test_only_the_seed_and_the_age_effect_change_the_images(tmp_path):
    def images(name, **options):
        manifest = veinaudit.synth(tmp_path / name, people=5, fingers=1, samples=1, quiet=True, **options)
        return [
            (manifest.parent / path).read_bytes() for path in pd.read_csv(manifest).sort_values("age")["path"]
        ]

    usual = images("a", jobs=1)
    assert images("b", jobs=2) == usual
    assert images("c", seed=1)[0] != usual[0]
    assert images("d", age_effect=0)[-1] != usual[-1]


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("size", [60, 200])
def test_region_is_dealt_evenly_over_genders_and_ages(size, seed):
    people = draw_cohort(size, np.random.default_rng(seed))
    abroad = people["region"] == "non-European"
    for _, part in abroad.groupby(people["gender"]):
        assert abs(part.sum() - len(part) / 10) < 1
    for _, part in abroad.groupby(people["age"] > 45):
        assert abs(part.sum() - len(part) / 10) < 2
