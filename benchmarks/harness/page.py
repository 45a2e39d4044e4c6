"""Markdown tables, and their places in docs/performance.md."""

from __future__ import annotations

import os
import platform
import re
from collections.abc import Iterable, Sequence
from importlib.metadata import version
from pathlib import Path

PAGE = Path(__file__).parents[2] / "docs" / "performance.md"


def table(heads: Sequence[str], rows: Iterable[Sequence[str]], *, words: int = 1) -> str:
    """The columns after the first `words` are set to the right."""
    rule = ["---"] * words + ["--:"] * (len(heads) - words)
    return "\n".join(f"| {' | '.join(row)} |" for row in (heads, rule, *rows))


def figure(value: float, digits: int = 3) -> str:
    """So many significant digits, and never an exponent."""
    rounded = float(f"{value:.{digits}g}")
    return f"{rounded:,.0f}" if abs(rounded) >= 10 ** (digits - 1) else f"{rounded:#.{digits}g}"


def machine() -> str:
    cpuinfo = Path("/proc/cpuinfo")
    found = re.search(r"model name\s*: (.+)", cpuinfo.read_text()) if cpuinfo.exists() else None
    processor = found[1] if found else platform.processor()
    return (
        f"Measured on {processor} ({platform.machine()}, {os.cpu_count()} cores), "
        f"{platform.system()}, Python {platform.python_version()}, Numba {version('numba')}."
    )


def write_section(name: str, text: str, page: Path = PAGE) -> None:
    """Replace what lies between `<!-- name -->` and `<!-- /name -->`."""
    start, end = f"<!-- {name} -->\n", f"<!-- /{name} -->"
    before, _, rest = page.read_text(encoding="utf-8").partition(start)
    if end not in rest:
        raise ValueError(f"{page} has no section between {start.strip()} and {end}")
    partial = page.with_suffix(".partial")
    partial.write_text(f"{before}{start}\n{text}\n\n{rest[rest.index(end) :]}", encoding="utf-8")
    partial.replace(page)
