"""Set up `.venv` on first use, then run the demo or the tests. Needs only Python and pip.

python3 dev.py demo [ARGUMENTS]
python3 dev.py test [PYTEST ARGUMENTS]
"""

import hashlib
import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = Path(os.environ.get("ML4_VENV", ROOT / ".venv"))
BIN = VENV / ("Scripts" if os.name == "nt" else "bin")
COMMANDS = {"demo": [BIN / "ml4", "demo"], "test": [BIN / "python", "-m", "pytest", "-n", "2"]}


def install() -> None:
    """Install the pinned dependencies, unless these very pins are installed already."""
    pins = (ROOT / "pyproject.toml").read_bytes() + (ROOT / "constraints.txt").read_bytes()
    stamp, wanted = VENV / "installed", hashlib.sha256(pins + bytes(ROOT)).hexdigest()
    if stamp.exists() and stamp.read_text() == wanted:
        return
    print(f"Installing into {VENV}. This takes a few minutes, once.", flush=True)
    venv.create(VENV, with_pip=True)
    pip = [BIN / "python", "-m", "pip", "install", "--quiet", "-c", "constraints.txt"]
    if subprocess.call([*pip, "-e", ".[test]"], cwd=ROOT):
        sys.exit("The install failed: see pip's message above.")
    stamp.write_text(wanted)


def main() -> int:
    if len(sys.argv) < 2 or sys.argv[1] not in COMMANDS:
        sys.exit(__doc__)
    if not (3, 11) <= sys.version_info[:2] <= (3, 13):
        sys.exit("ml4-assets needs Python 3.11, 3.12 or 3.13. Run this with one of them.")
    install()
    path = f"{BIN}{os.pathsep}{os.environ.get('PATH', '')}"
    command = [*COMMANDS[sys.argv[1]], *sys.argv[2:]]
    return subprocess.call(command, cwd=ROOT, env={**os.environ, "PATH": path})


if __name__ == "__main__":
    sys.exit(main())
