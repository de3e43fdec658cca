"""What is too large is refused, with the limit. scripts/benchmark_limits.py does so at full size."""

import gzip
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest
import scipy.io

from veinaudit.comparisons.scores import Inputs, read_scores
from veinaudit.datasets import compression, limits
from veinaudit.datasets.people import read_people
from veinaudit.datasets.tables import read_table
from veinaudit.errors import InputError

TEXT = b"subject,age\n" + b"1,20\n" * 100_000


def test_expansion(tmp_path, monkeypatch):
    (tmp_path / "a.csv").write_bytes(TEXT)
    (tmp_path / "a.csv.gz").write_bytes(gzip.compress(TEXT))
    with zipfile.ZipFile(tmp_path / "a.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings.xml", TEXT)
    pd.DataFrame({"subject": np.ones(10**6, int)}).to_parquet(tmp_path / "a.parquet")
    scipy.io.savemat(tmp_path / "a.mat", {"scores": np.zeros((400, 400))}, do_compression=True)
    np.savez_compressed(tmp_path / "a.npz", np.zeros((400, 400)))
    monkeypatch.setattr(limits, "ANY_EXPANSION", 1000)
    for name in ("a.csv.gz", "a.xlsx", "a.parquet", "a.mat", "a.npz"):
        with pytest.raises(InputError, match="100 times its size"):
            read_scores(Inputs(tmp_path / name))
    monkeypatch.setattr(compression, "HELD", 1000)
    assert len(read_table(tmp_path / "a.csv").cells) == 100_000


@pytest.mark.parametrize(("limit", "cause"), [("MAX_ROWS", "rows"), ("MAX_BYTES", "MB")])
def test_size(limit, cause, tmp_path, monkeypatch):
    (tmp_path / "a.csv").write_bytes(TEXT)
    monkeypatch.setattr(limits, limit, 99_999)
    with pytest.raises(InputError, match=f"{cause}, which is the limit"):
        read_table(tmp_path / "a.csv")


def test_columns_and_cells_that_the_file_does_not_hold(tmp_path, monkeypatch):
    (tmp_path / "wide.csv").write_text(",".join(f"c{place}" for place in range(2001)) + "\n1\n")
    with pytest.raises(InputError, match="2,001 columns, and the limit is 2,000"):
        read_table(tmp_path / "wide.csv")
    monkeypatch.setattr(limits, "MAX_BLANK_CELLS", 1000)
    (tmp_path / "tall.csv").write_text("subject,age,sex\n1,20,f" + "\n" * 1000)
    book = openpyxl.Workbook()
    for place in range(1, 50):
        book.active.cell(place, place, "x")
    book.save(tmp_path / "diagonal.xlsx")
    for name in ("tall.csv", "diagonal.xlsx"):
        with pytest.raises(InputError, match="1,000 cells left out"):
            read_table(tmp_path / name)


def test_attributes():
    table = pd.DataFrame({f"q{place}": list("yynn") for place in range(500)} | {"subject": list("abcd")})
    with pytest.raises(InputError, match=r"500 attributes, and the limit is 60.*--attribute"):
        read_people(table, list("abcd"))
    assert list(read_people(table, list("abcd"), keep=["Q7"]).table) == ["q7"]
