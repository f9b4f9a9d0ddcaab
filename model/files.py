"""Reads users' files, turning the system's errors into ones that name the file."""

from pathlib import Path

from iaaflow.model.errors import IncompleteFileError, InputError

YAML_SUFFIXES = (".yaml", ".yml")


def read_bytes(path: Path, most: int = -1) -> bytes:
    try:
        with path.open("rb") as file:
            return file.read(most)
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}") from None


def read_text(path: Path, encoding: str = "utf-8-sig") -> str:
    try:
        return read_bytes(path).decode(encoding)
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        failure = IncompleteFileError if error.end == len(error.object) else InputError
        raise failure(
            f"{path}: line {line}: the text is not {error.encoding.upper()}; "
            "save the file as UTF-8 (in a spreadsheet, 'CSV UTF-8')"
        ) from None
    except LookupError:
        raise InputError(f"{path}: unknown encoding {encoding!r}") from None
