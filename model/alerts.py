"""An alert, and the words that alerts use."""

from dataclasses import asdict, dataclass
from typing import Literal

import polars as pl

from iaaflow.model.tables import Columns

Severity = Literal["alert", "watch", "info"]
SEVERITIES: tuple[Severity, ...] = ("alert", "watch", "info")

ALERTS: Columns = {
    **dict.fromkeys(["schema", "cause", "severity", "message", "scope", "metric"], pl.String),
    "baseline_round": pl.String,
    "baseline_version": pl.Int32,
}
METRIC_WORDS = {
    "mean_agreement": "agreement",
    "mean_object_count_diff": "count difference",
    "alpha_nominal": "alpha",
    "loss_placement": "placement loss",
    "loss_label": "label loss",
    "loss_missed": "missed loss",
}
CAUSE_OF_LOSS = {
    "loss_placement": "placement",
    "loss_label": "labelling",
    "loss_missed": "object_definition",
}


@dataclass(frozen=True)
class Alert:
    schema: str
    cause: str
    severity: Severity
    message: str
    scope: str
    metric: str | None = None
    baseline_round: str | None = None
    baseline_version: int | None = None


def alert_rows(alerts: list[Alert]) -> pl.DataFrame:
    return pl.DataFrame([asdict(alert) for alert in alerts], schema=ALERTS)


def most_severe_first(alerts: pl.DataFrame) -> pl.DataFrame:
    return alerts.sort(pl.col("severity").cast(pl.Enum(SEVERITIES)), "schema", "cause", "scope")


def advice(cause: str, kind: str) -> str:
    """What a lead should do about `cause` on a schema of this kind."""
    is_time = kind == "segments"
    return {
        "placement": "Revisit where segments start and end."
        if is_time
        else "Revisit how tightly boxes are fitted.",
        "object_definition": f"Revisit what counts as an {'event' if is_time else 'object'}.",
        "labelling": "Revisit how the guideline tells the labels apart.",
        "step_labels": "Revisit the definitions of the step labels.",
        "annotators": "Look at training, workload and the team before rewriting the guideline.",
    }[cause]
