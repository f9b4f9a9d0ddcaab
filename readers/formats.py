"""Tells a source's format from its content, and hands it to that format's reader."""

from collections.abc import Sequence
from pathlib import Path
from typing import Protocol

from iaaflow.model.errors import IncompleteFileError, InputError
from iaaflow.model.files import read_bytes, read_text
from iaaflow.model.progress import announce
from iaaflow.model.wording import listed, quoted
from iaaflow.readers import potato_csv, potato_jsonl, potato_study, table
from iaaflow.readers.potato_config import PotatoConfig
from iaaflow.readers.potato_submissions import Submissions, by_study
from iaaflow.readers.reading import Reading

# Potato's files are decoded only once all of a study's are in, since each may hold a part.
Found = Sequence[Reading | Submissions]


class Reader(Protocol):
    def recognises(self, path: Path, head: str, /) -> bool: ...

    def read(self, path: Path, config: PotatoConfig | None, /) -> Found: ...


READERS: dict[str, Reader] = {
    "potato": potato_study,
    "potato-jsonl": potato_jsonl,
    "potato-csv": potato_csv,
    "table": table,
}
_DATA_SUFFIXES = (".csv", ".tsv", ".jsonl")
_HEAD_BYTES = 1 << 18


def read_sources(
    paths: list[Path], config: PotatoConfig | None, format_name: str | None
) -> list[Reading]:
    notes: list[str] = []
    found: list[Reading | Submissions] = []
    for path in paths:
        announce(f"Reading {path}")
        found += _read(path, config, format_name, notes)
    readings = [entry for entry in found if isinstance(entry, Reading)]
    studies = by_study([entry for entry in found if isinstance(entry, Submissions)])
    readings += [study.reading() for study in studies]
    for reading in readings:
        reading.notes += notes
    return readings


def _read(
    path: Path, config: PotatoConfig | None, format_name: str | None, notes: list[str]
) -> Found:
    """A folder that is not a Potato study stands for the CSV, TSV and JSONL files in it."""
    if format_name and format_name not in READERS:
        raise InputError(f"unknown format {format_name!r}; the formats are {listed(READERS, 20)}")
    if not path.exists():
        raise InputError(f"{path}: no such file or folder")
    if not path.is_dir():
        return READERS[format_name or _format_of(path)].read(path, config)
    if format_name == "potato" or (not format_name and potato_study.recognises(path, "")):
        return potato_study.read(path, config)

    # Names that begin with "." or "~" are the system's and spreadsheets' own files.
    entries = [entry for entry in sorted(path.iterdir()) if entry.name[0] not in ".~"]
    files = [entry for entry in entries if entry.suffix.lower() in _DATA_SUFFIXES]
    if not files:
        raise InputError(f"{path}: not a Potato study, and holds no CSV, TSV or JSONL file")
    if others := [entry.name for entry in entries if entry not in files]:
        notes.append(f"not read in {path}: {listed(others)}")
    return [entry for file in files for entry in _read(file, config, format_name, notes)]


def _format_of(path: Path) -> str:
    start = read_bytes(path, _HEAD_BYTES)
    head = start.decode("utf-8-sig", errors="ignore")
    if not head.strip():
        raise IncompleteFileError(f"{path}: the file is empty")
    for name, reader in READERS.items():
        if reader.recognises(path, head):
            return name
    if start.startswith((b"PK", b"PAR1")):
        raise InputError(f"{path}: workbooks, archives and Parquet are not read; give a CSV file")
    read_text(path)  # a wrong encoding is the likelier cause, and has its own message
    raise InputError(
        f"{path}: line 1: format not recognised from {quoted(head.strip().splitlines()[0])}; "
        "a table needs the columns 'item' and 'annotator', and a Potato export "
        "'instance_id' and 'user_id'"
    )
