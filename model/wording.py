"""Phrases shared by messages."""

import re
from collections.abc import Iterable

# Control characters, and those that would reverse the text after them or are not valid in XML.
_UNPRINTABLE = re.compile(
    r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)


def inert(text: str) -> str:
    """With those characters spelt out, so that no terminal or page obeys them."""
    return _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], text)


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
