import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[3]


@pytest.fixture
def examples(tmp_path, monkeypatch):
    """A scratch folder, with a copy of the examples, is the current one."""
    monkeypatch.chdir(tmp_path)
    return Path(shutil.copytree(ROOT / "examples", "examples"))


@pytest.fixture
def command():
    """Runs the `pourback` command of the package."""

    def run(*arguments, status=0):
        done = subprocess.run([sys.executable, "-m", "pourback", *map(str, arguments)], capture_output=True)
        assert done.returncode == status, done.stderr
        return done.stderr.decode() if status else done.stdout

    return run
