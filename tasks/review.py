"""Compares each round's latest version with its baseline and its own past, and records alerts."""

import json
from collections.abc import Collection
from datetime import UTC, datetime
from functools import cache

import msgspec
import polars as pl

from iaaflow.metrics.intervals import LEVEL
from iaaflow.model.alerts import Alert, alert_rows
from iaaflow.model.errors import InputError, nearest
from iaaflow.model.settings import AlertSettings, Settings
from iaaflow.sql.store import Store
from iaaflow.tasks.compare import Comparison, compare, shift_rows
from iaaflow.tasks.diagnose import diagnose
from iaaflow.tasks.snapshot import Snapshot, load_snapshot
from iaaflow.tasks.standing import standing_alerts

# Each night is another chance of a false alert, so a growing round is held to stricter levels:
# for its new items against its earlier ones, and for the whole of it against the baseline.
NEW_ITEMS_LEVEL = 0.9995
GROWN_ROUND_LEVEL = 0.999


def judge(
    current: Snapshot,
    baseline: Snapshot | None,
    earlier_items: pl.DataFrame | None,
    already_alerted: Collection[str],
    settings: AlertSettings,
) -> tuple[list[Comparison], list[Alert]]:
    """`earlier_items` were scored in the version before, if there is one.

    `already_alerted` names the schemas that it found worse than the baseline.
    """
    grown = []
    if earlier_items is not None:
        nightly = compare(*current.split(earlier_items), scope="new_items")
        grown = [c for c in nightly if not any(parts.is_empty() for parts in c.parts)]
    alerts = [alert for c in grown for alert in diagnose(c, settings, NEW_ITEMS_LEVEL)]
    looked_at_again = {c.schema.name for c in grown} - set(already_alerted)
    between_rounds = compare(baseline, current) if baseline else []
    for comparison in between_rounds:
        level = GROWN_ROUND_LEVEL if comparison.schema.name in looked_at_again else LEVEL
        alerts += diagnose(comparison, settings, level)
    return [*between_rounds, *grown], alerts


def review(store: Store, settings: Settings) -> list[str]:
    """Reviews the rounds whose version, baseline or alert settings are new, and names them."""
    latest = store.latest_versions()
    snapshot = cache(lambda name: load_snapshot(store, name, latest[name]))
    reviewed = []
    for name, version in latest.items():
        baseline = _baseline_of(name, list(latest), settings)
        sizes = msgspec.structs.replace(settings.alerts, notify=(), baseline=None)
        basis = json.dumps([baseline, latest.get(baseline or ""), msgspec.to_builtins(sizes)])
        past = store.rows(
            "select basis from iaa_data.reviews where round = ? and version = ? order by review",
            [name, version],
        )
        if past[-1:] == [(basis,)]:
            continue

        current = snapshot(name)
        comparisons, alerts = judge(
            current,
            snapshot(baseline) if baseline else None,
            load_snapshot(store, name, version - 1).items() if version > 1 else None,
            _alerted_schemas(store, name, version - 1, baseline),
            settings.alerts,
        )
        figures, coverage = (store.view(view, name, version) for view in ("agreement", "coverage"))
        for schema in current.schemas.values():
            alerts += standing_alerts(schema, figures, coverage, settings.alerts)

        key = [name, version, len(past) + 1]
        now = datetime.now(UTC).replace(tzinfo=None)
        store.write("insert into iaa_data.reviews values (?, ?, ?, ?, ?)", [*key, now, basis])
        for table, rows in ("shifts", shift_rows(comparisons)), ("alerts", alert_rows(alerts)):
            columns = "? as round, ? as version, ? as review, *"
            store.write(
                f"insert into iaa_data.{table} by name select {columns} from found", key, found=rows
            )
        reviewed.append(name)
    return reviewed


def _baseline_of(name: str, order: list[str], settings: Settings) -> str | None:
    """The round's own `baseline`; else the study's, for the rounds after it; else the round before."""
    entry = settings.round_named(name)
    own, shared = entry.baseline if entry else None, settings.alerts.baseline
    known = [*order, *(entry.name for entry in settings.rounds)]
    for chosen in filter(None, (own, shared)):
        if chosen not in known:
            raise InputError(
                f"{settings.path}: the baseline {chosen!r} is not a round; did you mean {nearest(chosen, known)!r}?"
            )
    earlier = order[: order.index(name)]
    if own:
        return own if own in order and own != name else None
    return shared if shared in earlier else next(reversed(earlier), None)


def _alerted_schemas(store: Store, name: str, version: int, baseline: str | None) -> list[str]:
    alerts = store.view("alerts", name, version)
    standing = alerts.filter(
        "is_current", pl.col("baseline_round").eq_missing(baseline), severity="alert"
    )
    return standing["schema"].to_list()
