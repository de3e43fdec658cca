import shutil

import numpy as np
import pytest
from running import run, scores

from veinaudit import InputError, Method

pytestmark = pytest.mark.usefixtures("no_report")


@pytest.mark.parametrize("match", [lambda a, b: np.full((len(a), len(b)), np.nan), lambda a, b: np.zeros(3)])
def test_a_faulty_matcher_is_refused(table, tmp_path, match):
    with pytest.raises(InputError, match="finite score"):
        run(table, tmp_path, methods=[Method("own", lambda image, mask: image[0], match)])


def test_a_protocol_scores_only_its_pairs(table, counted, tmp_path):
    work, options = counted
    result = run(table, tmp_path, protocol="cross-session", **options)
    assert work["pairs"] < 48 * 48 / 2
    assert np.isfinite(scores(tmp_path, "dot")).sum() == 2 * 32 * 16
    assert result.performance["genuine"].tolist() == [32]


def test_limits_are_refused_before_the_work(table, tmp_path, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda path: shutil._ntuple_diskusage(9, 9, 1000))
    with pytest.raises(InputError, match="GB free"):
        run(table, tmp_path)
    assert not list(tmp_path.rglob("*.npy"))
