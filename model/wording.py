"""Phrases shared by messages."""

from collections.abc import Iterable


def counted(n: int, noun: str) -> str:
    """`1 item`, `2,000 items`."""
    return f"{n:,} {noun}" if n == 1 else f"{n:,} {noun}s"


def listed(names: Iterable[object], most: int = 5) -> str:
    """`a, b, c and 7 more`."""
    texts = [str(name) for name in names]
    rest = f" and {len(texts) - most:,} more" if len(texts) > most else ""
    return ", ".join(texts[:most]) + rest


def quoted(value: object, most: int = 60) -> str:
    """A value from the data, cut short and with its control characters spelt out."""
    text = str(value)
    return repr(text if len(text) <= most else text[: most - 3] + "...")
