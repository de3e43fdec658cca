import shutil

import pytest
from running import run, same, scores

from veinaudit import Method

pytestmark = pytest.mark.usefixtures("no_report")


def test_only_new_work_is_done(table, counted, tmp_path):
    work, options = counted
    run(table.drop([4, 30]), tmp_path, **options)
    work.update(images=0, pairs=0)
    run(table, tmp_path, **options)
    assert work["images"] == 2
    assert work["pairs"] <= 2 * 2 * 48
    work.update(images=0, pairs=0)
    run(table, tmp_path, age_cuts=[30], protocol="fvc", **options)
    run(table, tmp_path, **options | {"methods": ["mc"]})
    assert not (tmp_path / "private/scores/dot.npy").exists()
    run(table, tmp_path, **options)
    assert work == {"images": 0, "pairs": 0}
    run(table, tmp_path / "fresh", **options)
    assert same(scores(tmp_path, "dot"), scores(tmp_path / "fresh", "dot"))


def test_a_changed_image_or_setting_is_not_reused(table, counted, tmp_path):
    work, options = counted
    table.loc[0, "path"] = shutil.copy(table["path"][0], tmp_path / "first.png").as_posix()
    run(table, tmp_path / "out", **options)
    shutil.copy(table["path"][47], tmp_path / "first.png")
    run(table, tmp_path / "out", **options)
    assert same(scores(tmp_path / "out", "dot")[0], scores(tmp_path / "out", "dot")[47])
    work.update(images=0)
    run(table, tmp_path / "out", cropped=True, **options)
    assert work["images"] == 47


def test_a_method_that_stops_being_symmetric_is_scored_again(table, tmp_path):
    for symmetric in (True, False):
        method = Method(
            "own",
            lambda image, mask: image.ravel()[::9] - 0.5,
            lambda a, b: a @ b.T + a[:, :1],
            symmetric,
            "1",
        )
        run(table, tmp_path, methods=[method])
    run(table, tmp_path / "fresh", methods=[method])
    assert same(scores(tmp_path, "own"), scores(tmp_path / "fresh", "own"))


def test_a_method_with_no_version_is_never_reused(table, tmp_path):
    values = []
    for factor in (1, 2):
        method = Method(
            "own", lambda image, mask: image.ravel()[::9] - 0.5, lambda a, b, k=factor: k * a @ b.T
        )
        run(table, tmp_path, methods=[method])
        values.append(scores(tmp_path, "own")[0, 1])
    assert values[1] == pytest.approx(2 * values[0])
