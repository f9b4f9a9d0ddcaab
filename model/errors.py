"""Errors that are the user's to fix, and so are shown without a traceback."""

from collections.abc import Iterable
from difflib import get_close_matches


class InputError(Exception):
    """Bad input or usage. The message names the file, the place and the cause."""


class IncompleteFileError(InputError):
    """A file that stops short, as one does while it is being written."""


def nearest(name: str, known: Iterable[str], cutoff: float = 0.0) -> str | None:
    """The known name that is most like `name`, if any is alike enough."""
    return next(iter(get_close_matches(name, sorted(known), n=1, cutoff=cutoff)), None)
