"""Each limit on tables, at full size: the time and memory to refuse or to read (Unix only)."""

import gzip
import os
import subprocess
import sys
import tempfile
import time
import zipfile
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import scipy.io

from veinaudit.datasets import limits

PEOPLE = 40
HEADER = b"subject,age\n"


def write_repeated(file, block, times):
    for _ in range(times):
        file.write(block)


def expanding_gzip(path):
    """12 MB that expand a thousand times. A gzip file may be a chain of members."""
    with path.open("wb") as file:
        file.write(gzip.compress(HEADER))
        write_repeated(file, gzip.compress(b"1,20\n" * 2_000_000), 800)


def many_rows(path):
    with path.open("wb") as file:
        write_repeated(file, b"1\n" * 1_000_000, limits.MAX_ROWS // 1_000_000 + 1)


def many_bytes(path):
    with path.open("wb") as file:
        file.truncate(limits.MAX_BYTES + 1)


def expanding_workbook(path):
    with (
        zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive,
        archive.open("xl/sharedStrings.xml", "w") as file,
    ):
        write_repeated(file, b" " * 1_000_000, 1500)


def workbook(cells):
    def write(path):
        book = openpyxl.Workbook()
        for row in [("subject", "gender"), *((person, "fm"[person % 2]) for person in range(PEOPLE))]:
            book.active.append(row)
        for row, column in cells:
            book.active.cell(row, column, "x")
        book.save(path)

    return write


def answers(columns):
    table = pd.DataFrame(np.random.default_rng(0).choice(["yes", "no"], (PEOPLE, columns))).add_prefix("q")
    return table.rename_axis("subject").to_csv


PEOPLE_TABLES = {
    "expanding.csv.gz": expanding_gzip,
    "expanding.xlsx": expanding_workbook,
    "expanding.parquet": lambda path: pd.DataFrame({"subject": np.zeros(10**8, bool)}).to_parquet(path),
    "bytes.csv": many_bytes,
    "rows.csv": many_rows,
    "columns.csv": lambda path: path.write_bytes(b"a," * 10_000_000),
    "empty-rows.csv": lambda path: path.write_bytes(b"subject,age,sex\n1,20,f" + b"\n" * 30_000_000),
    "scattered.xlsx": workbook((100 + row, 3 + row % 1900) for row in range(10_000)),
    "far-cell.xlsx": workbook([(1_048_576, 16_384)]),
    "500-attributes.csv": answers(500),
    "1999-attributes.csv": answers(1999),
    "60-attributes.csv": answers(limits.MAX_ATTRIBUTES),
}


def audit(title, *arguments):
    start = time.perf_counter()
    command = [sys.executable, "-m", "veinaudit", "audit", "-q", *map(str, arguments)]
    process = subprocess.Popen(command, stderr=subprocess.PIPE, text=True)
    message = " ".join(process.stderr.read().split())
    _, status, usage = os.wait4(process.pid, 0)
    seconds, status = time.perf_counter() - start, os.waitstatus_to_exitcode(status)
    print(
        f"{title:<22}{seconds:5.1f} s {usage.ru_maxrss / 1e6:5.2f} GB  exit {status}  {message[:150]}",
        flush=True,
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        person = np.arange(PEOPLE).repeat(3)
        first, second = np.triu_indices(len(person), 1)
        scores = np.random.default_rng(0).normal(3 * (person[first] == person[second]))
        pairs = {"reference": person[first], "probe": person[second], "score": scores}
        pd.DataFrame(pairs).to_csv("scores.csv", index=False)
        for name, write in PEOPLE_TABLES.items():
            write(Path(name))
            audit(name, "scores.csv", "--subjects", name, "-o", "out")
            Path(name).unlink()
        scipy.io.savemat(
            "expanding.mat", {"scores": np.zeros((12_000, 12_000), np.uint8)}, do_compression=True
        )
        audit("expanding.mat", "expanding.mat", "-o", "out")
