"""Run the demo or the tests in an environment of the checkout's own, which is made on first use.

python3 scripts/launch.py demo [options of `veinaudit demo`]
python3 scripts/launch.py test [options of pytest]
"""

import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
TASKS = {
    "demo": ("", ["veinaudit", "demo", "-o", "out/demo"]),
    "test": ("[dev]", ["pytest", "-n", "auto", "--maxprocesses", "4"]),
}

if __name__ == "__main__":
    if len(sys.argv) < 2 or sys.argv[1] not in TASKS:
        sys.exit(__doc__)
    extra, command = TASKS[sys.argv[1]]
    environment = ROOT / ".venv"
    python = environment / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
    if not python.exists():
        venv.create(environment, with_pip=True)
    install = [python, "-m", "pip", "install", "--quiet", "--editable", f".{extra}"]
    sys.exit(
        subprocess.call(install, cwd=ROOT)
        or subprocess.call([python, "-m", *command, *sys.argv[2:]], cwd=ROOT)
    )
