"""Every row of the generated references says what its subject is."""

import re
from pathlib import Path

import pytest

DOCS = Path(__file__).resolve().parents[2] / "docs"


@pytest.mark.parametrize("page", ["api.md", "levels.md"])
def test_every_row_has_a_description(page):
    rows = re.findall(r"^\| `.*", (DOCS / page).read_text(encoding="utf-8"), re.MULTILINE)
    assert len(rows) > 100
    assert not [row for row in rows if row.endswith("|  |")]
