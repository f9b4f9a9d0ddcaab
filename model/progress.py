"""Lets the stages say how far they are, without knowing who is listening."""

from collections.abc import Callable

# Each is called with what is being done, the steps done, and the steps in all if that is known.
listeners: list[Callable[[str, int, int | None], None]] = []


def announce(stage: str, done: int = 0, total: int | None = None) -> None:
    for listener in listeners:
        listener(stage, done, total)
