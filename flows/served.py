"""What `serve` and `trigger` share: the names of things, and a note of where a study is served.

The note lies beside the database. `serve` holds a lock for as long as it lives, so a note that
a killed one left behind is not believed.
"""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import msgspec
from filelock import FileLock, Timeout

from iaaflow.model.errors import InputError

FLOW_NAME = "iaaflow-unattended"
ALERT_TAG, BAD_INPUT_TAG = "iaaflow-alert", "iaaflow-bad-input"


class Served(msgspec.Struct, frozen=True):
    """`password` is set for a private server only; a configured one's is never written down."""

    name: str
    config: str
    url: str
    password: str | None


def require_valid_name(name: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_-]{0,99}", name):
        raise InputError(f"{name!r} cannot name a study; use letters, digits, '-' and '_'")
    return name


def note_path(db: Path) -> Path:
    target = db.resolve()
    return target.with_name(f".{target.name}.serve.json")


@contextmanager
def claim(db: Path) -> Iterator[None]:
    """Makes this process the study's only `serve`."""
    lock = _lock(db)
    try:
        # `is_served` holds the lock for an instant.
        lock.acquire(timeout=1)
    except Timeout:
        raise InputError(f"{db}: another 'iaaflow serve' is serving this study") from None
    except OSError as error:
        raise InputError(f"{db}: cannot write in its folder: {error.strerror}") from None
    try:
        note_path(db).unlink(missing_ok=True)
        yield
    finally:
        note_path(db).unlink(missing_ok=True)
        lock.release()


def is_served(db: Path) -> bool:
    lock = _lock(db)
    try:
        if Path(lock.lock_file).exists():
            with lock.acquire(timeout=0.2):
                pass
    except Timeout:
        return True
    except OSError as error:
        raise _not_ours(db, error) from None
    return False


def write_note(db: Path, served: Served) -> None:
    draft = note_path(db).with_suffix(".next")
    draft.unlink(missing_ok=True)
    with os.fdopen(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as file:
        file.write(msgspec.json.encode(served))
    draft.replace(note_path(db))


def read_note(db: Path) -> Served | None:
    try:
        return msgspec.json.decode(note_path(db).read_bytes(), type=Served)
    except FileNotFoundError:
        return None
    except OSError as error:
        raise _not_ours(db, error) from None


def _lock(db: Path) -> FileLock:
    return FileLock(note_path(db).with_suffix(".lock"))


def _not_ours(db: Path, error: OSError) -> InputError:
    return InputError(
        f"{db}: cannot tell where it is served: {error.strerror}; "
        "run this as the user who runs 'iaaflow serve'"
    )
