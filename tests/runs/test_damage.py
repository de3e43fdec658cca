"""A damaged file gives the clean result, or a refusal whose remedy leads to it."""

import shutil

import numpy as np
import pandas as pd
import pytest
from running import run, same, scores

import veinaudit
import veinaudit.commands.study
from veinaudit import InputError
from veinaudit.recognition.matrices import is_whole, map_matrix, seal, write_cells, write_matrix

pytestmark = pytest.mark.usefixtures("no_report")
KINDS = (
    "run.json",
    ".veinaudit.json",
    "settings.toml",
    "private/scores/mc.npy",
    "private/samples.parquet",
    "private/people.parquet",
    "private/tables/groups.parquet",
    "private/review.csv",
    "private/bob/mc.csv",
    "private/bob/mc.json",
    "private/cache/templates/mc/*",
    "private/cache/inspections/*",
)


def flip(data, rng):
    data[rng.integers(len(data))] ^= 1 << rng.integers(8)


def zero(data, rng):
    start = rng.integers(len(data) // 2)
    data[start : start + 4096] = bytes(len(data[start : start + 4096]))


def cut(data, rng):
    del data[rng.integers(len(data) - 1) :]


@pytest.fixture(scope="module")
def clean(cohort, tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(veinaudit.commands.study, "write_report", lambda *arguments: None)
        result = run(cohort, tmp_path_factory.mktemp("clean"), attributes=[])
    veinaudit.export(result.folder)
    return result


def assert_clean(result, clean):
    for name in ("performance", "groups", "quality"):
        pd.testing.assert_frame_equal(result.tables[name], clean.tables[name])


@pytest.mark.parametrize("harm", [flip, zero, cut])
@pytest.mark.parametrize("kind", KINDS)
def test_damage_is_refused_or_harmless_and_a_run_mends_it(kind, harm, clean, cohort, tmp_path):
    out = shutil.copytree(clean.folder, tmp_path / "out")
    rng = np.random.default_rng(KINDS.index(kind))
    for path in sorted(out.glob(kind))[:5]:
        data = bytearray(path.read_bytes())
        harm(data, rng)
        path.write_bytes(data)
    if "cache" in kind:  # so that it is needed
        (out / "private/scores/mc.npy").unlink()

    readers = [lambda: veinaudit.load(out), lambda: veinaudit.audit(out, tmp_path / "again", quiet=True)]
    if "bob" in kind:
        readers = [lambda: veinaudit.audit(out / "private/bob/mc.csv", tmp_path / "again", quiet=True)]
    for read in readers:
        try:
            assert_clean(read(), clean)
        except InputError as refusal:
            assert "`veinaudit run`" in str(refusal) or "`veinaudit export`" in str(refusal)

    assert_clean(run(cohort, out, attributes=[]), clean)
    assert same(scores(out), scores(clean.folder))
    veinaudit.export(out)
    for read in readers:
        assert_clean(read(), clean)


def test_another_runs_matrix_and_a_lost_list_of_files(clean, table, cohort, tmp_path):
    out = shutil.copytree(clean.folder, tmp_path / "out")
    run(table, tmp_path / "other", cropped=True)
    shutil.copy(tmp_path / "other/private/scores/mc.npy", out / "private/scores")
    (out / ".veinaudit.json").unlink()
    with pytest.raises(InputError, match=r"mc.npy is damaged"):
        veinaudit.export(out)
    assert_clean(run(cohort, out, attributes=[]), clean)
    assert same(scores(out), scores(clean.folder))


def test_only_the_damaged_rows_are_scored_again(table, counted, tmp_path):
    work, options = counted
    run(table, tmp_path, **options)
    before = scores(tmp_path, "dot")
    np.load(tmp_path / "private/scores/dot.npy", mmap_mode="r+")[40] = 0
    work.update(images=0, pairs=0)
    run(table, tmp_path, **options)
    assert work["images"] == 0 and 0 < work["pairs"] <= 2 * 48
    assert same(scores(tmp_path, "dot"), before)


def test_with_no_record_and_no_list_of_files_there_is_still_a_way_out(table, counted, tmp_path):
    work, options = counted
    run(table, tmp_path, **options)
    for name in ("run.json", ".veinaudit.json"):
        (tmp_path / name).write_bytes(bytes(100))
    with pytest.raises(InputError, match=r"Delete it, move the results .* but for private/cache"):
        run(table, tmp_path, **options)
    for path in [*tmp_path.iterdir(), *tmp_path.glob("private/*")]:
        if path.name not in ("private", "cache"):
            shutil.rmtree(path) if path.is_dir() else path.unlink()
    work.update(images=0)
    assert len(run(table, tmp_path, **options).groups) and work["images"] == 0


def test_every_bit_of_the_scores_and_their_header_is_guarded(tmp_path):
    path = write_matrix(tmp_path / "m.npy", list("abc"), lambda rows: np.full((len(rows), 3), np.nan))
    write_cells(
        path,
        np.array([0, 2]),
        np.array([1, 2]),
        np.float32([[1, 0], [3, 4]]),
        np.array([[1, 1], [0, 1]], bool),
    )
    expected = np.array([[np.nan, 1, 0], [np.nan] * 3, [np.nan, np.nan, 4]])
    sealed = seal(path)
    assert is_whole(path, sealed) and same(map_matrix(path), expected)
    sound = path.read_bytes()
    for place in range(128 + 36 + 24):
        for bit in (0, 1, 7):
            data = bytearray(sound)
            data[place] ^= 1 << bit
            path.write_bytes(data)
            assert not is_whole(path, sealed) or same(map_matrix(path), expected)
