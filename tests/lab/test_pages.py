"""The Python on the lab's pages runs."""

import re
from pathlib import Path

import pytest

DOCS = Path(__file__).parents[2] / "docs"


@pytest.mark.parametrize("page", ["reference/command-line.md", "guide/runs.md"])
def test_a_pages_python_runs_and_its_links_lead_somewhere(page, capsys):
    text = (DOCS / page).read_text(encoding="utf-8")
    for block in re.findall(r"^```python\n(.*?)^```", text, re.M | re.S):
        exec(block, {})
        assert capsys.readouterr().out
    assert [link for link in re.findall(r"\]\(([^)#]+)", text) if not ((DOCS / page).parent / link).exists()] == []
