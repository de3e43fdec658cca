"""Run the demo in a fresh environment that has the lowest declared version of each dependency."""

import subprocess
import tempfile
import tomllib
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent

if __name__ == "__main__":
    declared = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]["dependencies"]
    pins = [dependency.replace(">=", "==") for dependency in declared]
    with tempfile.TemporaryDirectory() as folder:
        builder = venv.EnvBuilder(with_pip=True)
        builder.create(folder)
        python = builder.ensure_directories(folder).env_exe
        subprocess.run([python, "-m", "pip", "install", "--quiet", ROOT, *pins], check=True)
        for command in (
            "demo --people 12 -o demo",
            "export demo",
            "manifest demo/private/cohort --pattern images/{subject}/{finger}_{sample:1}.png -o list.xlsx",
        ):
            subprocess.run([python, "-m", "veinaudit", *command.split()], check=True, cwd=folder)
    print("The demo runs with", ", ".join(pins))
