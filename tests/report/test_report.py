import html
import re
import shutil
import subprocess
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from evaluation.simulated import cohort

from veinaudit.comparisons.trials import matrix_trials
from veinaudit.config.audit import AuditSettings
from veinaudit.evaluation.audit import evaluate
from veinaudit.outcomes import Note
from veinaudit.replication import write_paper
from veinaudit.replication.analysis import replicate
from veinaudit.report import Context, write_report, write_table

pytestmark = pytest.mark.filterwarnings("error")

LABELS = ["<b>bold</b>", "50%_a&b", "$x", "=1+1"]
METHOD = "[é$\\ 静|^"

# Opens every fold, then writes what a reader would see into the page, for --dump-dom to print.
PROBE = """<script>onload = () => {
  document.querySelectorAll('details').forEach(fold => fold.open = true);
  const images = [...document.images], page = document.documentElement;
  document.title = `drawn=${images.filter(image => image.naturalWidth).length}/${images.length} ` +
    `bold=${document.querySelectorAll('b').length} overflow=${page.scrollWidth > page.clientWidth} ` +
    `requests=${performance.getEntriesByType('resource').length}`;
}</script>"""


def write(out, scores, samples, people, context, **settings):
    trials = {METHOD: matrix_trials(scores, samples)}
    write_report(evaluate(trials, people, AuditSettings(**settings)), out, context)
    write_paper(replicate(trials, people, AuditSettings(**settings)), out, context)


def program(*names):
    found = next(filter(None, map(shutil.which, names)), None)
    return found or pytest.skip(f"{names[0]} is not installed")


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    scores, samples, people = cohort(24, age_effect=2)
    people = people[["age"]].assign(gender=np.resize(LABELS, 24))
    extra = {"Why <b>images</b> failed": pd.DataFrame({"reason": ["=blank"], "images": [2]})}
    context = Context("<b>set</b> #1", True, "full", "default", [Note("A <b>note</b>.")], extra)
    folder = tmp_path_factory.mktemp("out")
    write(folder, scores, samples, people, context, max_ratio=2)
    return folder


def test_every_output_says_synthetic_and_names_nobody(out):
    files = [path for path in out.rglob("*") if path.is_file()]
    assert {f"figure{i}.{end}" for i in "123" for end in ("pdf", "png")} <= {path.name for path in files}
    assert {f"table{i}.{end}" for i in "123" for end in ("csv", "md", "tex")} <= {path.name for path in files}
    for path in files:
        assert b"synthetic" in path.read_bytes().lower() and b"person0" not in path.read_bytes(), path


def test_labels_stay_text(out):
    page = (out / "report.html").read_text(encoding="utf-8")
    assert "<b>" not in page and all(html.escape(label) in page for label in LABELS)
    assert not re.search(r"<script|<link|(src|href)=\"(?!data:|#)", page)
    assert page.index("Findings") < page.index("<img") and "use is just" in page
    assert set(LABELS) <= set(ElementTree.parse(out / "figures" / "det.svg").getroot().itertext())
    assert "'=1+1" in set(pd.read_csv(out / "tables" / "groups.csv").group)
    assert pd.read_csv(out / "tables" / "why_b_images_b_failed.csv").reason[0] == "'=blank"
    lines = [
        line
        for line in (out / "paper" / "table2.md").read_text(encoding="utf-8").splitlines()
        if line[:1] == "|"
    ]
    assert {len(re.findall(r"(?<!\\)\|", line)) for line in lines} == {7}


def test_formulas_are_defused_and_numbers_are_not(tmp_path):
    write_table(pd.DataFrame({"@a": ["=1", "+x", "-1+1", "-1.5", "a=b"], "n": -1.5}), tmp_path / "t.csv")
    assert (tmp_path / "t.csv").read_text().split() == [
        "'@a,n",
        *(f"{c},-1.5" for c in ("'=1", "'+x", "'-1+1", "-1.5", "a=b")),
    ]


@pytest.mark.parametrize("width", [1200, 500])
def test_the_page_renders_offline_in_chromium(out, tmp_path, width):
    browser = program("chromium", "chromium-browser", "google-chrome")
    page = (
        (out / "report.html")
        .read_text(encoding="utf-8")
        .replace("default-src", "script-src 'unsafe-inline'; default-src")
    )
    (tmp_path / "page.html").write_text(page + PROBE, encoding="utf-8")
    flags = [
        "--headless",
        "--no-sandbox",
        "--disable-background-networking",
        f"--user-data-dir={tmp_path / 'profile'}",
    ]
    command = [browser, *flags, f"--window-size={width},900", "--dump-dom", (tmp_path / "page.html").as_uri()]
    dom = subprocess.run(command, capture_output=True, check=True, timeout=120).stdout.decode()
    assert re.search("<title>(.*)</title>", dom)[1] == "drawn=6/6 bold=0 overflow=false requests=0"


def test_the_latex_compiles_and_names_its_source(out, tmp_path):
    command = [
        program("pdflatex"),
        "-halt-on-error",
        "-interaction=nonstopmode",
        "-draftmode",
        f"-output-directory={tmp_path}",
    ]
    done = subprocess.run([*command, "tables.tex"], cwd=out / "paper", capture_output=True, timeout=120)
    assert done.returncode == 0 and b"Overfull" not in done.stdout, done.stdout.decode()
    for name in ("table1.tex", "table2.md", "table3.csv", "claims.csv"):
        text = (out / "paper" / name).read_text(encoding="utf-8")
        assert "not their numbers" in text and "full" in text and "default" in text


def test_one_person_with_no_attributes_and_equal_scores(tmp_path):
    scores, samples, _ = cohort(1, fingers=3)
    write(tmp_path, scores * 0, samples, None, Context(plusvein=True), same_person_impostors=True)
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert (
        "say nothing about fairness" in page
        and "ynthetic" not in page
        and not re.search(r"\bnan\b", re.sub('base64,[^"]*', "", page))
    )
    assert "toolkit" in (tmp_path / "paper" / "table1.md").read_text(encoding="utf-8")
