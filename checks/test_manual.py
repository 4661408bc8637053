"""Runs pages of the manual. Each block of text must be in what the commands before it printed."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from conftest import COMMAND, ROOT


def follow(page, runs_python=True):
    """Gives the names that its Python defines."""
    shutil.copytree(ROOT / "examples", "." if page.startswith("docs") else "examples", dirs_exist_ok=True)
    environment = os.environ | {"PATH": f"{Path(COMMAND).parent}{os.pathsep}{os.environ['PATH']}"}
    names, printed = {}, ""
    for language, block in re.findall(r"```(\w+)\n(.*?)```", (ROOT / page).read_text(), re.DOTALL):
        if language == "sh":
            # The command is built already.
            script = re.sub(r"(?m)^cargo .*", "", block.replace("cargo run --release --", "pourback"))
            done = subprocess.run(["sh", "-ec", script], env=environment, capture_output=True, text=True)
            assert done.returncode == 0, done.stderr
            printed = done.stdout + done.stderr
        elif language == "python" and runs_python:
            exec(block, names)
        elif language == "text" and printed:
            assert all(line in printed for line in block.splitlines()), printed
    return names


@pytest.mark.parametrize(
    "page", ["README.md", *(f"docs/{name}.md" for name in ["tables", "modelling", "formats", "graphs"])]
)
def test_the_commands_of_a_page(page):
    follow(page, runs_python=False)
    assert Path("out/residual.bin").exists()


def test_the_page_on_text():
    follow("docs/text.md")
    assert Path("back.txt").read_bytes() == Path("notes.txt").read_bytes()


def test_the_tutorial():
    names = follow("docs/tutorial.md")
    header, *trips = Path("trips.csv").read_text().splitlines()
    assert Path("worst.csv").read_text().splitlines() == [header, *(trips[row] for row in names["worst"])]
    minutes = [int(line.rsplit(";", 1)[1]) for line in Path("predictions.csv").read_text().splitlines()[1:]]
    assert len(minutes) == 4 and 5 < minutes[0] < 16 and 25 < minutes[1] < 45
