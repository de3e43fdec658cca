"""Plans from pilots of independent scores, for which the textbook's formula is right."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm
from typer.testing import CliRunner

import veinaudit
from veinaudit.cli import app
from veinaudit.config.points import FMR_1000
from veinaudit.evaluation.tables.plan import plan_study

PEOPLE, SAMPLES = 120, 5
GENUINE_PAIRS = 10  # of each person
LEVEL = 0.05 / 4


@pytest.fixture(scope="module")
def pilot(tmp_path_factory):
    person = np.arange(PEOPLE).repeat(SAMPLES)
    noise = np.triu(np.random.default_rng(0).normal(size=(len(person),) * 2), 1)
    scores = noise + noise.T + 4.2 * (person[:, None] == person)
    samples = pd.DataFrame({"subject": person, "gender": np.where(person % 2, "f", "m")})
    out = tmp_path_factory.mktemp("pilot")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("veinaudit.commands.study.write_report", lambda *arguments: None)
        veinaudit.audit(scores, out, samples=samples, quiet=True)
    return out


def trials_needed(worse, better, power):
    """In each group, by Cohen's h."""
    h = 2 * np.arcsin(np.sqrt(worse)) - 2 * np.arcsin(np.sqrt(better))
    return 2 * ((norm.isf(LEVEL / 2) + norm.ppf(power)) / h) ** 2


@pytest.mark.parametrize(("ratio", "power"), [(1.5, 0.8), (1.2, 0.9)])
def test_genuine_pairs_grow_with_people(pilot, ratio, power):
    plan = veinaudit.plan(pilot, ratio=ratio, power=power).set_index("metric")
    fnmr = veinaudit.load(pilot).performance["fnmr_at_fmr_0.001"].item()
    people = trials_needed(ratio * fnmr, fnmr, power) / GENUINE_PAIRS
    assert plan.people_per_group["fnmr"] == pytest.approx(people, rel=0.25)
    assert plan.pairs_per_group["fnmr"] == pytest.approx(GENUINE_PAIRS * plan.people_per_group["fnmr"], abs=1)


@pytest.mark.parametrize(("ratio", "power"), [(1.5, 0.8), (1.2, 0.9)])
def test_impostor_pairs_grow_with_the_square_of_people(pilot, ratio, power):
    """With the true variance, as a pilot's noise can pass for a small effect of people."""
    groups = veinaudit.load(pilot).groups
    groups = groups.assign(effective_trials=groups.trials, pair_share=groups.pair_share.clip(lower=1))
    plan = plan_study(groups, FMR_1000, ratio, power).set_index("metric").loc["fmr"]
    better = (
        2 * groups.query("operating_point == 'fmr=0.001' and metric == 'fmr'").value[1:].mean() / (1 + ratio)
    )
    pairs = trials_needed(ratio * better, better, power)  # the threshold holds both groups together
    assert plan.pairs_per_group == pytest.approx(pairs, rel=0.06)
    assert plan.people_per_group == pytest.approx(np.sqrt(2 * pairs) / SAMPLES, rel=0.04)


def test_the_command_writes_the_plan_and_leaves_the_pilot(pilot, tmp_path):
    for _ in range(2):
        result = CliRunner().invoke(app, ["plan", str(pilot), "--ratio", "0.5", "-o", str(tmp_path)])
        assert result.exit_code == 0
    written = pd.read_csv(tmp_path / "tables/plan.csv")
    assert list(written)[:6] == ["method", "attribute", "metric", "ratio", "power", "people_per_group"]
    assert list(written.people_per_group) == list(veinaudit.plan(pilot, ratio=2).people_per_group)
    assert str(written.people_per_group[0]) in result.output
    with pytest.raises(veinaudit.InputError, match="holds results"):
        veinaudit.plan(pilot, pilot)


def test_a_ratio_that_no_rate_can_reach_has_no_plan(pilot):
    assert pd.isna(veinaudit.plan(pilot, ratio=20).set_index("metric").people_per_group["fnmr"])


@pytest.mark.parametrize("bad", [{"ratio": 1}, {"ratio": -2}, {"ratio": np.nan}, {"power": 80}, {"power": 1}])
def test_bad_targets_are_refused(pilot, bad):
    with pytest.raises(veinaudit.InputError, match=f"The {next(iter(bad))} must"):
        veinaudit.plan(pilot, **bad)


def test_a_run_of_an_earlier_release_serves_as_a_pilot(tmp_path):
    old = shutil.copytree(Path(__file__).parents[1] / "stored/format-1", tmp_path / "old")
    groups = veinaudit.load(old).groups.query("operating_point == 'fmr=0.001' and attribute == 'gender'")
    plan = veinaudit.plan(old).query("attribute == 'gender'").set_index(["method", "metric"])
    assert plan.pilot_errors.to_dict() == groups.groupby(["method", "metric"]).errors.sum().to_dict()
    assert plan.people_per_group[plan.pilot_errors == 0].isna().all()
