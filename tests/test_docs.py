"""The docs' examples run, in a folder that has the files they name."""

import inspect
import re
import shlex
from pathlib import Path

import api_page
import cv2
import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

from veinaudit.cli import app
from veinaudit.synthetic.phantom import grow_finger, photograph

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)


def commands(page):
    """A cluster has a test of its own."""
    lines = "".join(blocks(page, "sh")).replace("\\\n", " ").splitlines()
    return [shlex.split(line)[1:] for line in lines if re.match(r"\s*veinaudit (?!.*--scheduler)", line)]


def write_images(pattern, subjects, shape=(160, 288)):
    rng = np.random.default_rng(0)
    for subject in subjects:
        finger = grow_finger(rng)
        for sample in (1, 2, 3):
            path = Path(pattern.format(subject, sample))
            path.parent.mkdir(parents=True, exist_ok=True)
            cv2.imwrite(str(path), photograph(finger, rng, shape))


@pytest.fixture
def workspace(tmp_path, monkeypatch, no_report):
    monkeypatch.chdir(tmp_path)
    people = pd.DataFrame(
        {"subject": range(1, 7), "age": [20, 60] * 3, "gender": list("fffmmm"), "region": "Europe"}
    )
    people.to_excel("people.xlsx", index=False)
    for name in ("people.csv", "speakers.csv"):
        people.to_csv(name, index=False)
    write_images("scans/{:03}/left_{}.bmp", range(1, 7))
    write_images(
        "PLUSVein-FV3/ROI/PLUS-FV3-Laser/DORSAL/01/{0:03}/PLUS-FV3-Laser_DORSAL_01_{0:03}_02_0{1}.png",
        range(1, 7),
    )
    write_images("UTFVP/data/{0:04}/{0:04}_1_{1}_120509-135315.png", (11, 12, 29, 30), (260, 400))
    person = np.arange(1, 7).repeat(3)
    matrix = np.random.default_rng(0).normal(size=(18, 18)) + 3 * (person[:, None] == person)
    np.save("scores.npy", matrix + matrix.T)
    pd.DataFrame({"subject": person}).to_csv("samples.csv", index=False)
    i, j = np.triu_indices(18, 1)
    pd.DataFrame({"reference_subject": person[i], "probe_subject": person[j], "score": matrix[i, j]}).to_csv(
        "scores.csv", index=False
    )
    np.savetxt("genuine.txt", matrix[i, j][person[i] == person[j]])
    np.savetxt("impostor.txt", matrix[i, j][person[i] != person[j]])
    files = np.array([f"{subject}/a/{row}.wav" for row, subject in enumerate(person)])
    trials = {
        "ref_file": files[i],
        "com_file": files[j],
        "sc": matrix[i, j],
        "lab": 1 * (person[i] == person[j]),
    }
    pd.DataFrame(trials).to_csv("trials.csv.gz", index=False)


@pytest.mark.parametrize("page", [page for page in PAGES if commands(page)], ids=lambda page: page.name)
def test_commands_run(page, workspace):
    for command in commands(page):
        result = CliRunner().invoke(app, command, catch_exceptions=False)
        assert result.exit_code == 0, (command, result.output)
        assert Path(command[command.index("-o") + 1]).exists()


@pytest.mark.parametrize(
    "code", [code for page in PAGES for code in blocks(page, "python")], ids=lambda code: code[-30:]
)
def test_python_runs(code, tmp_path, monkeypatch, capsys, no_report):
    monkeypatch.chdir(tmp_path)
    exec(code, {})
    assert re.search(r"0\.\d", capsys.readouterr().out)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w-]", "", h.lower().replace(" ", "-")) for h in headings], anchor


def test_the_api_page_is_current():
    assert api_page.PAGE.read_text(encoding="utf-8") == api_page.page(), "run scripts/api_page.py"


@pytest.mark.parametrize(
    "name", [name for name, item in api_page.public().items() if inspect.isfunction(item)]
)
def test_every_parameter_is_documented(name):
    function = api_page.public()[name]
    parsed = api_page.docstring(function)
    documented = [part.strip("* ") for entry in parsed.params for part in entry.arg_name.split(",")]
    assert sorted(documented) == sorted(inspect.signature(function).parameters)
    assert parsed.many_returns
