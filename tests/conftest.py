import os
from pathlib import Path

import numpy as np
import pandas as pd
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
    monkeypatch.setattr("veinaudit.commands.study.write_report", lambda *arguments: None)


@pytest.fixture
def table(cohort):
    table = pd.read_csv(cohort, dtype=str)
    return table.assign(path=[str(cohort.parent / path) for path in table["path"]])


@pytest.fixture
def counted():
    """A cheap method that counts its work."""
    work = {"images": 0, "pairs": 0}

    def extract(image, mask):
        work["images"] += 1
        return np.rint(100 * (image[::4, ::8].ravel() - 0.5))

    def match(references, probes):
        work["pairs"] += len(references) * len(probes)
        return references @ probes.T

    return work, {
        "methods": [veinaudit.Method("dot", extract, match, symmetric=True, version="1")],
        "jobs": 1,
    }
