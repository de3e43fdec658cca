"""Kill runs at random moments, and follow each at once with another command in the same folder (Unix only).

Each time, no process may outlive its run, and the folder must hold just what a clean one would.
"""

import argparse
import os
import random
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil

import veinaudit

VICTIM = ("paper", "--method", "mc", "--method", "pc", "--jobs", "2")
FOLLOWER = ("run", "--method", "mc", "--attribute", "gender", "--protocol", "fvc")


def start(command, manifest, out, mark=""):
    arguments = [sys.executable, "-m", "veinaudit", command[0], manifest, *command[1:], "-q", "-o", out]
    return subprocess.Popen(arguments, env=os.environ | {"MARK": mark}, stderr=subprocess.DEVNULL)


def survivors(mark):
    found = []
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            if process.environ().get("MARK") == mark and process.status() != psutil.STATUS_ZOMBIE:
                found.append(process.pid)
    return found


def contents(out):
    """Every file but the cached work, with the bytes of those that do not hold a time."""
    files = {path.relative_to(out).as_posix(): path for path in out.rglob("*") if path.is_file()}
    work = ("private/cache/templates", "private/cache/inspections", "private/cache/scores")
    same = ("tables/", "report.html", "figures/")
    return {
        name: name.startswith(same) and path.read_bytes()
        for name, path in files.items()
        if not name.startswith(work)
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=20)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    rng = random.Random(options.seed)
    with tempfile.TemporaryDirectory() as folder:
        work = Path(folder)
        manifest = veinaudit.synth(work / "images", people=24, fingers=4, quiet=True)
        assert start(FOLLOWER, manifest, work / "clean").wait() == 0
        began = time.perf_counter()
        assert start(VICTIM, manifest, work / "whole").wait() == 0
        seconds = time.perf_counter() - began
        faults = 0
        for kill in range(options.kills):
            out, moment = work / str(kill), rng.uniform(0.1, 0.95) * seconds
            victim = start(VICTIM, manifest, out, mark=str(out))
            time.sleep(moment)
            running = len(survivors(str(out)))
            victim.kill()
            victim.wait()
            status = start(FOLLOWER, manifest, out).wait()
            left, is_clean = survivors(str(out)), contents(out) == contents(work / "clean")
            faults += bool(status or left or not is_clean)
            outcome = f"exit {status}, {len(left)} left, clean: {is_clean}"
            print(f"At {moment:4.1f} s, with {running} processes: {outcome}", flush=True)
    sys.exit(f"{faults} kills did harm." if faults else 0)
