"""Writes rows as a table, as CSV or as JSON."""

import csv
import re
import sys
from collections.abc import Callable, Iterable
from decimal import Decimal
from itertools import islice
from typing import Any, TextIO

import msgspec

from iaaflow.cli.terminal import aligned, say

Rows = Iterable[tuple[Any, ...]]

MOST_TABLE_ROWS = 10_000
_FORMULA = re.compile(r"\s*[-=+@＝＋－＠]|[\t\r]")
_NUMBER = re.compile(r"-(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?")


def write_table(columns: list[str], rows: Rows) -> None:
    first = list(islice(rows, MOST_TABLE_ROWS + 1))
    numeric = {i for i in range(len(columns)) if any(_is_number(row[i]) for row in first)}
    cells = [[_shown(value) for value in row] for row in first[:MOST_TABLE_ROWS]]
    header, *lines = aligned([columns, *cells], numeric)
    print(header, "-" * max(map(len, [header, *lines])), *lines, sep="\n", flush=True)
    if len(first) > MOST_TABLE_ROWS:
        say(f"Only the first {MOST_TABLE_ROWS:,} rows are shown; --format csv or json gives all.")


def write_csv(columns: list[str], rows: Rows, file: TextIO | None = None) -> None:
    """Safe to open in a spreadsheet: text that would run as a formula gets a leading quote."""
    writer = csv.writer(file or sys.stdout)
    writer.writerow(map(as_text, columns))
    writer.writerows([as_text(v) if isinstance(v, str) else v for v in row] for row in rows)


def write_json(columns: list[str], rows: Rows) -> None:
    encoder = msgspec.json.Encoder(enc_hook=str, decimal_format="number")
    # A query may give two columns one name, and an object cannot.
    keys = [
        f"{name}_{n}" if (n := columns[:i].count(name)) else name for i, name in enumerate(columns)
    ]
    opening = "["
    for row in rows:
        sys.stdout.write(opening + encoder.encode(dict(zip(keys, row, strict=True))).decode())
        opening = ",\n"
    print("[]" if opening == "[" else "]")


WRITERS: dict[str, Callable[[list[str], Rows], None]] = {
    "table": write_table,
    "csv": write_csv,
    "json": write_json,
}


def as_text(text: str) -> str:
    return f"'{text}" if _FORMULA.match(text) and not _NUMBER.fullmatch(text) else text


def _is_number(value: object) -> bool:
    return isinstance(value, int | float | Decimal) and not isinstance(value, bool)


def _shown(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.4f}" if value == 0 or 1e-3 <= abs(value) < 1e15 else f"{value:.3e}"
    return (
        "NULL" if value is None else str(value).lower() if isinstance(value, bool) else str(value)
    )
