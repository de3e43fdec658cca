"""Editing the code outdates the work that it made, and no other."""

import json
import shutil
import subprocess
import sys

import pytest

from veinaudit.runs.digests import PACKAGES, ROOT, source_digest

DEFAULT = {"lbp", "mc", "pc", "sift", "wld", "rlt"}
PUBLISHED = {"idiap mc", "idiap wld", "salzburg pc"}

# Prints the keys of a copy of the source. Only the edits matter, so the copy is read and never run.
KEYS = f"""
import json, sys
from pathlib import Path
from veinaudit.recognition.captures import Preparation
from veinaudit.recognition.cache import TemplateCache
from veinaudit.recognition.selection import built_in
from veinaudit.runs import digests

for root in sys.argv[1:]:
    digests.ROOT = Path(root)
    for function in (digests.source_digest, digests.product_version):
        function.cache_clear()
    keys = {{"product": digests.product_version()}}
    for name in {sorted(DEFAULT | PUBLISHED)}:
        method = built_in(*name.split()[::-1])
        keys[name] = TemplateCache.of(method, Preparation(), Path()).key("an image")
    print(json.dumps(keys))
"""
OUTDATED = {
    "extractors/maximum_curvature.py": {"mc", "idiap mc"},
    "extractors/sift.py": {"sift"},
    "extractors/gaussian.py": {"mc", "pc", "idiap mc", "salzburg pc"},
    "extractors/__init__.py": set(),
    "veinaudit/recognition/methods.py": set(),
    "veinaudit/preprocess/normalise.py": DEFAULT | PUBLISHED,
    "veinaudit/datasets/images.py": DEFAULT | PUBLISHED,
    "veinaudit/matching/primitives.py": DEFAULT | PUBLISHED,
    "veinaudit/evaluation/audit.py": set(),
    "veinaudit/report/report.html.jinja": set(),
    "data_manifests/vera.toml": set(),
}


def copy_source(target):
    for package in PACKAGES:
        shutil.copytree(ROOT / package, target / package, ignore=shutil.ignore_patterns("__pycache__"))
    return target


def keys_of(*roots, cwd=None):
    printed = subprocess.check_output([sys.executable, "-c", KEYS, *roots], cwd=cwd, text=True)
    return [json.loads(line) for line in printed.splitlines()]


def changed(before, after):
    return {name for name in before if before[name] != after[name]}


def test_an_edit_outdates_only_what_depends_on_it(tmp_path):
    copies = [copy_source(tmp_path / str(number)) for number in range(len(OUTDATED))]
    for copy, name in zip(copies, OUTDATED, strict=True):
        with (copy / name).open("a") as file:
            file.write("\n# edited\n")
    original, moved, *edited = keys_of(ROOT, copy_source(tmp_path / "unedited"), *copies)
    assert moved == original
    found = {name: changed(original, keys) for name, keys in zip(OUTDATED, edited, strict=True)}
    assert found == {name: methods | {"product"} for name, methods in OUTDATED.items()}


def test_a_methods_settings_outdate_that_method_alone(tmp_path):
    copy = copy_source(tmp_path)
    for name, old, new in (("methods", "share=0.2", "share=0.3"), ("presets", "(18, 28)", "(18, 29)")):
        path = copy / f"veinaudit/recognition/{name}.py"
        path.write_text(path.read_text().replace(old, new))
    assert changed(*keys_of(ROOT), *keys_of(copy, cwd=copy)) == {"pc", "idiap wld", "product"}


def test_new_weights_outdate_every_template(tmp_path):
    copy = copy_source(tmp_path)
    with (copy / "veinaudit/preprocess/finder.onnx").open("ab") as file:
        file.write(b"edited")
    assert changed(*keys_of(ROOT), *keys_of(copy, cwd=copy)) == DEFAULT | PUBLISHED | {"product"}


def test_source_that_is_not_found_is_an_error_and_not_a_constant():
    with pytest.raises(FileNotFoundError):
        source_digest("extractors.moved_away")
