import html
import re
import subprocess
import sys
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from evaluation.simulated import with_poor_images
from report import awkward

from veinaudit.config.audit import AuditSettings
from veinaudit.evaluation.audit import evaluate
from veinaudit.report import Context, write_report, write_table
from veinaudit.report.figures import FIGURES

pytestmark = pytest.mark.filterwarnings("error")

# Opens every fold, then writes what a reader would see into the page, for --dump-dom to print.
PROBE = """<script>onload = () => {
  document.querySelectorAll('details').forEach(fold => fold.open = true);
  const images = [...document.images], page = document.documentElement;
  document.title = `drawn=${images.filter(image => image.naturalWidth).length}/${images.length} ` +
    `bold=${document.querySelectorAll('b').length} overflow=${page.scrollWidth > page.clientWidth} ` +
    `requests=${performance.getEntriesByType('resource').length}`;
}</script>"""


def with_captures(trials):
    [(method, each)] = trials.items()
    _, captures = with_poor_images(0, np.arange(len(each.person)) % 5 == 0)
    return {method: replace(each, captures=captures)}


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    trials, people = awkward.study()
    trials = with_captures(trials)
    folder = tmp_path_factory.mktemp("out")
    write_report(evaluate(trials, people, AuditSettings(max_ratio=2)), folder, awkward.CONTEXT)
    return folder


def test_every_output_says_synthetic_and_names_nobody(out):
    files = [path for path in out.rglob("*") if path.is_file()]
    assert {"report.html", "det.svg", "det.png", "gate.csv"} <= {path.name for path in files}
    for path in files:
        content = path.read_bytes()
        assert b"synthetic" in content.lower(), path
        assert b"person0" not in content, path


def test_labels_stay_text(out):
    page = (out / "report.html").read_text(encoding="utf-8")
    assert "<b>" not in page and all(html.escape(label) in page for label in awkward.LABELS)
    assert not re.search(r"<script|<link|(src|href)=\"(?!data:|#)", page)
    assert page.index("Findings") < page.index("<img") and "use is just" in page
    assert set(awkward.LABELS) <= set(ElementTree.parse(out / "figures" / "det.svg").getroot().itertext())
    assert "'=1+1" in set(pd.read_csv(out / "tables" / "groups.csv").group)
    assert pd.read_csv(out / "tables" / "why_b_images_b_failed.csv").reason[0] == "'=blank"


def test_formulas_are_defused_and_numbers_are_not(tmp_path):
    write_table(pd.DataFrame({"@a": ["=1", "+x", "-1+1", "-1.5", "a=b"], "n": -1.5}), tmp_path / "t.csv")
    assert (tmp_path / "t.csv").read_text().split() == [
        "'@a,n",
        *(f"{c},-1.5" for c in ("'=1", "'+x", "'-1+1", "-1.5", "a=b")),
    ]


@pytest.mark.parametrize("width", [1200, 500])
def test_the_page_renders_offline_in_chromium(out, tmp_path, width):
    browser = awkward.program("chromium", "chromium-browser", "google-chrome")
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
    drawn = f"drawn={len(FIGURES)}/{len(FIGURES)}"
    assert re.search("<title>(.*)</title>", dom)[1] == f"{drawn} bold=0 overflow=false requests=0"


def test_one_person_with_no_attributes_and_equal_scores(tmp_path):
    audit = evaluate(awkward.one_person(), None, AuditSettings(same_person_impostors=True))
    write_report(audit, tmp_path, Context())
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    without_images = re.sub('base64,[^"]*', "", page)
    assert "say nothing about fairness" in page
    assert "ynthetic" not in page
    assert "quality" not in re.sub("[Ee]quality", "", without_images)
    assert not re.search(r"\bnan\b", without_images)


def test_image_quality_without_groups_or_errors(tmp_path):
    settings = AuditSettings(same_person_impostors=True, threshold=-1)
    write_report(evaluate(with_captures(awkward.one_person()), None, settings), tmp_path, Context())
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert all(f"tables/{name}.csv" in page for name in ("quality", "error_vs_discard", "doubtful_images"))
    assert not re.search(r"\bnan\b", re.sub('base64,[^"]*', "", page))
    assert (
        "everybody" in ElementTree.parse(tmp_path / "figures" / "error_vs_discard.svg").getroot().itertext()
    )


def test_matplotlib_is_not_imported_until_something_is_drawn():
    code = "import sys, veinaudit.report, veinaudit.replication.analysis; print('matplotlib' in sys.modules)"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, check=True, text=True)
    assert done.stdout.strip() == "False"
