"""A few lines and a table, shown as text in a terminal and as HTML in a notebook."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from html import escape
from typing import Any


@dataclass(frozen=True, repr=False)
class Report:
    heading: Sequence[str]
    table: Mapping[str, Any]  # columns by name
    notes: Sequence[str] = ()

    def __repr__(self) -> str:
        columns = []
        for name, values in self.table.items():
            cells = [name, *map(_cell, values)]
            pad = str.ljust if len(values) and isinstance(values[0], str) else str.rjust
            width = max(map(len, cells))
            columns.append([pad(cell, width) for cell in cells])
        rows = ["  ".join(row).rstrip() for row in zip(*columns, strict=True)]
        parts = (self.heading, rows if len(rows) > 1 else (), self.notes)
        return "\n\n".join("\n".join(part) for part in parts if part)

    def _repr_html_(self) -> str:
        def row(tag: str, cells: Any) -> str:
            return "<tr>" + "".join(f"<{tag}>{escape(_cell(c))}</{tag}>" for c in cells) + "</tr>"

        def paragraph(lines: Sequence[str]) -> str:
            return "<p>" + "<br>".join(map(escape, lines)) + "</p>" if lines else ""

        body = "".join(row("td", cells) for cells in zip(*self.table.values(), strict=True))
        table = f"<table><thead>{row('th', self.table)}</thead><tbody>{body}</tbody></table>"
        return paragraph(self.heading) + (table if body else "") + paragraph(self.notes)


def _cell(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:.4g}" if value == value else ""
    text = str(value)
    # A name from a file must not move the terminal's cursor.
    return text if text.isprintable() else repr(text)[1:-1]
