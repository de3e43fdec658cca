import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def real_data():
    """Real images and scores cannot be redistributed, so their tests are optional."""
    if "VEINAUDIT_DATA" not in os.environ:
        pytest.skip("set VEINAUDIT_DATA to the folder of real data")
    return Path(os.environ["VEINAUDIT_DATA"])
