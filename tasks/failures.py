"""Tells the settings' destinations that a run which nobody was watching has failed."""

import re
import socket
import tomllib
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from iaaflow.model.errors import InputError
from iaaflow.model.files import read_bytes
from iaaflow.model.settings import DEFAULT_SETTINGS_FILE, load_settings
from iaaflow.tasks.destinations import DeliveryError, destinations

_NOTIFY = re.compile(r"^[ \t]*(?:alerts\.)?notify[ \t]*=", re.MULTILINE)


def notify_failure(
    db: Path, config: Path | None, reason: str, last_known: Sequence[str] = ()
) -> list[str]:
    """Returns warnings. `last_known` is `alerts.notify` from when the settings could be read."""
    try:
        entries: Sequence[str] = load_settings(config).alerts.notify
    except InputError:
        entries = last_known or _salvaged(config or DEFAULT_SETTINGS_FILE)
    lines = [*reason.split("\n"), f"Study: {db.absolute()} on {socket.gethostname()}"]
    warnings = []
    for place in destinations(entries):
        try:
            place.send("iaaflow: a run failed", lines, "failure")
        except DeliveryError as error:
            warnings.append(f"The failure was not reported to {place}: {error}.")
    return warnings


def _salvaged(config: Path) -> list[str]:
    """`notify` from a settings file whose fault is on another line."""
    with suppress(InputError):
        text = read_bytes(config).decode(errors="replace")
        lines = _NOTIFY.split(text, maxsplit=1)[1:]
        value = ""
        for line in "".join(lines).splitlines():
            value += f"{line}\n"
            with suppress(tomllib.TOMLDecodeError):
                given = tomllib.loads(f"notify = {value}")["notify"]
                return [str(entry) for entry in (given if isinstance(given, list) else [given])]
    return []
