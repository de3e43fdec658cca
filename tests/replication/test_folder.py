import re
import subprocess

import pytest
from report import awkward

from veinaudit.config.audit import AuditSettings
from veinaudit.replication import write_paper
from veinaudit.replication.analysis import replicate
from veinaudit.report import Context

pytestmark = pytest.mark.filterwarnings("error")


@pytest.fixture(scope="module")
def paper(tmp_path_factory):
    trials, people = awkward.study()
    out = tmp_path_factory.mktemp("out")
    write_paper(replicate(trials, people, AuditSettings(max_ratio=2)), out, awkward.CONTEXT)
    return out / "paper"


def test_every_output_says_synthetic_and_names_nobody(paper):
    names = {path.name for path in paper.iterdir()}
    assert {f"figure{i}.{end}" for i in "123" for end in ("pdf", "png")} <= names
    assert {f"table{i}.{end}" for i in "123" for end in ("csv", "md", "tex")} <= names
    for path in paper.iterdir():
        content = path.read_bytes()
        assert b"synthetic" in content.lower(), path
        assert b"person0" not in content, path


@pytest.mark.parametrize("name", ["table1.tex", "table2.md", "table3.csv", "claims.csv"])
def test_a_table_names_its_source(paper, name):
    text = (paper / name).read_text(encoding="utf-8")
    assert "not their numbers" in text
    assert awkward.CONTEXT.protocol in text
    assert awkward.CONTEXT.pipeline in text


def test_labels_add_no_markdown_column(paper):
    lines = (paper / "table2.md").read_text(encoding="utf-8").splitlines()
    rows = [line for line in lines if line.startswith("|")]
    assert {len(re.findall(r"(?<!\\)\|", row)) for row in rows} == {7}


def test_the_latex_compiles(paper, tmp_path):
    flags = ["-halt-on-error", "-interaction=nonstopmode", "-draftmode", f"-output-directory={tmp_path}"]
    command = [awkward.program("pdflatex"), *flags, "tables.tex"]
    done = subprocess.run(command, cwd=paper, capture_output=True, timeout=120)
    assert done.returncode == 0 and b"Overfull" not in done.stdout, done.stdout.decode()


def test_one_person_with_no_attributes_and_equal_scores(tmp_path):
    write_paper(replicate(awkward.one_person(), None, AuditSettings()), tmp_path, Context(plusvein=True))
    assert "toolkit" in (tmp_path / "paper" / "table1.md").read_text(encoding="utf-8")
