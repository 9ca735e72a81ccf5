"""Prints every table of docs/performance.md, with the peers in the same run: all.py [SCRIPT...]

It takes about an hour, and needs an idle machine. Each script says at its top what it needs; one that lacks
something is reported at the end, and the others still run. LM_FOLDER is the argument of lm.py, and DUNNOCK_BUILD may
name a folder with the release build.
"""

import os
import subprocess
import sys
from pathlib import Path

from common import ROOT

HERE = Path(__file__).resolve().parent


def main() -> None:
    scripts = sys.argv[1:] or sorted(path.stem for path in HERE.glob("*.py") if path.stem not in ("all", "common"))
    if "DUNNOCK_BUILD" not in os.environ:
        subprocess.run(["cargo", "build", "--release"], cwd=ROOT, check=True)
    failed = []
    for script in scripts:
        print(f"## {script}\n", flush=True)
        arguments = [os.environ.get("LM_FOLDER", ".")] if script == "lm" else []
        if subprocess.run([sys.executable, HERE / f"{script}.py", *arguments], check=False).returncode != 0:
            failed.append(script)
    if failed:
        sys.exit(f"not measured: {', '.join(failed)}")


if __name__ == "__main__":
    main()
