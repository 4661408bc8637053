"""The Python of the manual runs, and its assertions hold."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[3]


@pytest.mark.filterwarnings("ignore::pourback.DataWarning")
@pytest.mark.parametrize("page", ["README.md", "docs/python.md", "docs/python-libraries.md", "docs/scale.md"])
def test_a_page_runs(examples, page):
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)
    assert blocks
    exec("".join(blocks), {})
