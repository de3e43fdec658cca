"""How many deliberate faults in the evaluation code do its tests catch?

Needs `pip install mutmut==2.5.1`, whose mutants it samples. Each is tried in a copy of the source.
"""

import argparse
import difflib
import random
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from mutmut import Context, list_mutations, mutate

ROOT = Path(__file__).resolve().parent.parent
COPIED = ("veinaudit", "extractors", "data_manifests", "tests")
# The quick and broad tests come first, since a mutant is done with at its first failure.
TESTS = ("prose", "inference", "test_cohort.py", "counting", "test_audit.py")
TESTS += ("test_sample_attributes.py", "test_pooling.py", "test_against_oracle.py")
PYTEST = [sys.executable, "-m", "pytest", "-x", "-q", *(f"tests/evaluation/{name}" for name in TESTS)]
PYTEST += [
    "tests/comparisons/scores/test_forms.py::test_bare_scores_get_overall_rates_and_nothing_that_needs_people"
]
PYTEST += ["tests/comparisons/test_trials.py", "tests/test_kernels.py", "-k", "not test_any_"]
PATIENCE = 300  # seconds, after which a mutant is taken to loop for ever


def all_mutants():
    for path in sorted(ROOT.glob("veinaudit/evaluation/**/*.py")):
        source = path.read_text(encoding="utf-8")
        for mutation in list_mutations(Context(source=source)):
            yield path.relative_to(ROOT), source, mutation


def passes(copy):
    try:
        return subprocess.run(PYTEST, cwd=copy, capture_output=True, timeout=PATIENCE).returncode == 0
    except subprocess.TimeoutExpired:
        return False


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--mutants", type=int, default=150)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    population = list(all_mutants())
    sample = random.Random(options.seed).sample(population, options.mutants)
    killed = 0
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder)
        for name in COPIED:
            shutil.copytree(ROOT / name, copy / name)
        shutil.copy(ROOT / "pyproject.toml", copy)
        if not passes(copy):
            sys.exit("The tests fail without a mutant.")
        for path, source, mutation in sorted(sample, key=lambda mutant: mutant[0]):
            mutant, _ = mutate(Context(source=source, mutation_id=mutation))
            (copy / path).write_text(mutant, encoding="utf-8")
            if passes(copy):
                changes = difflib.ndiff(source.splitlines(), mutant.splitlines())
                print(
                    f"Survived in {path}:",
                    *(line for line in changes if line[0] in "+-"),
                    sep="\n",
                    flush=True,
                )
            else:
                killed += 1
            (copy / path).write_text(source, encoding="utf-8")
    print(f"Killed {killed} of {len(sample)}, drawn from {len(population):,}.")


if __name__ == "__main__":
    main()
