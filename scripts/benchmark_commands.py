"""Wall time and peak memory of whole commands, each in a new process, on synthetic cohorts (Unix only)."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pandas as pd


def timed(title, *arguments, **environment):
    start = time.perf_counter()
    process = subprocess.Popen(
        [sys.executable, *map(str, arguments)], env=os.environ | environment, stdout=subprocess.DEVNULL
    )
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, title
    print(f"{title:<44}{time.perf_counter() - start:9.2f} s {usage.ru_maxrss / 1e6:6.2f} GB", flush=True)


def command(title, *arguments, **environment):
    timed(title, "-m", "veinaudit", *arguments, **environment)


def stages(folder):
    timings = json.loads((folder / "run.json").read_text())["timings"]
    print("   ", timings, flush=True)
    return timings


def demo(work):
    cache = {"NUMBA_CACHE_DIR": str(work / "numba")}
    command("demo, compiling", "demo", "-q", "-o", work / "cold", **cache)
    command("demo", "demo", "-q", "-o", work / "warm", **cache)
    stages(work / "warm")
    command("demo, finished", "demo", "-q", "-o", work / "warm", **cache)


def seeds(work):
    for seed in range(1, 6):
        command(f"demo, seed {seed}", "demo", "-q", "--seed", seed, "-o", work / str(seed))
        table = pd.read_csv(work / f"{seed}/tables/differentials.csv").query("operating_point == 'fmr=0.001'")
        print("    least corrected p:", table.groupby("attribute")["p_adjusted"].min().round(4).to_dict())


def everything(work, people, fingers, samples):
    """Every command, and `run` from Python too."""
    images, out, size = (
        work / f"images{people}",
        work / f"run{people}",
        f"{people * fingers * samples:,} images: ",
    )
    command(
        size + "synth",
        "synth",
        "-q",
        "--people",
        people,
        "--fingers",
        fingers,
        "--samples",
        samples,
        "-o",
        images,
    )
    pattern = "images/{subject}/{hand}_{finger}_{sample}.png"
    command(size + "manifest", "manifest", images, "--pattern", pattern, "-o", work / f"{people}.csv")
    command(size + "run --method mc", "run", images, "-q", "--method", "mc", "-o", out)
    stages(out)
    command(size + "the same again", "run", images, "-q", "--method", "mc", "-o", out)
    code = "import sys, veinaudit; veinaudit.run(*sys.argv[1:], methods=['mc'], age_cuts=[30], quiet=True)"
    timed(size + "run() with a new age cut", "-c", code, images, out)
    command(size + "audit", "audit", out, "-q", "-o", work / f"audit{people}")
    command(size + "paper", "paper", out, "-q", "-o", work / f"paper{people}")
    command(size + "export", "export", out)
    return images


def small(work):
    command("--help", "--help")
    pair = sorted(everything(work, 5, 2, 3).rglob("*.png"))[:2]
    for turn in ("first", "second"):
        command(f"compare, {turn}", "compare", *pair, "-o", work / f"{turn}.png")


def large(work):
    everything(work, 200, 6, 5)


def scale(work):
    for people in (60, 600):
        images, out, count = work / f"scale{people}", work / f"scaled{people}", people * 30
        command(f"{count:,} images: synth", "synth", "-q", "--people", people, "--samples", 5, "-o", images)
        command(f"{count:,} images: run --method mc", "run", images, "-q", "--method", "mc", "-o", out)
        print(f"    {stages(out)['matching'] / (count * (count - 1) / 2) * 1e6:.2f} µs a pair")
        command(f"{count:,} images: the same again", "run", images, "-q", "--method", "mc", "-o", out)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (small, large, demo, seeds, scale)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="+", choices=parts)
    for name in parser.parse_args().parts:
        with tempfile.TemporaryDirectory() as work:
            parts[name](Path(work))
