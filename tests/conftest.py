import os
from pathlib import Path

import pytest
from hypothesis import settings

import veinaudit

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def real_data():
    """Real images and scores cannot be redistributed, so their tests are optional."""
    if "VEINAUDIT_DATA" not in os.environ:
        pytest.skip("set VEINAUDIT_DATA to the folder of real data")
    return Path(os.environ["VEINAUDIT_DATA"])


@pytest.fixture(scope="session")
def cohort(tmp_path_factory):
    """The manifest of 48 synthetic images. Tests that change it work on a copy."""
    return veinaudit.synth(tmp_path_factory.mktemp("cohort"), people=8, fingers=2, samples=3, quiet=True)


@pytest.fixture
def no_report(monkeypatch):
    """Drawing takes longer than all else in a small run."""
    monkeypatch.setattr("veinaudit.runs.results.write_report", lambda *arguments: None)
