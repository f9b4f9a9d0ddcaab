"""Leaves a round's table on the Prefect server."""

import hashlib
import re
import string

from prefect.artifacts import create_table_artifact

from iaaflow.tasks.results import Result

_COLUMNS = (
    "schema",
    "raters",
    "metric",
    "value",
    "ci_low",
    "ci_high",
    "n_items",
    "n_pairs",
    "note",
)


def leave_table(result: Result) -> None:
    # A key allows only lowercase letters, digits and dashes; the digest keeps such names apart.
    slug = re.sub(r"[^a-z0-9]+", "-", result.round.lower()).strip("-")
    if slug != result.round:
        slug = f"{slug}-{hashlib.sha256(result.round.encode()).hexdigest()[:8]}".lstrip("-")
    as_markdown = re.sub(f"([{re.escape(string.punctuation)}])", r"\\\1", result.round)
    create_table_artifact(
        result.figures.select(_COLUMNS).to_dicts(),
        key=f"agreement-{slug}",
        description=f"Agreement in round {as_markdown}, version {result.version}",
    )
