"""Compares each round's latest version with its baseline and its own past, and records alerts."""

import json
from collections.abc import Collection, Mapping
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
from iaaflow.tasks.snapshot import Snapshot, load_snapshot, scored_items
from iaaflow.tasks.standing import standing_alerts

# Each night is another chance of a false alert, so a growing round is held to stricter levels:
# for its new items against its earlier ones, and for the whole of it against the baseline.
NEW_ITEMS_LEVEL = 0.9995
GROWN_ROUND_LEVEL = 0.999
# A lasting fall that is too small to show in one night shows over this many versions.
RECENT_VERSIONS = 7


def versions_to_look_back_to(version: int) -> list[int]:
    """The version before, and then one about a week back, if the round is old enough."""
    steps = {1, min(RECENT_VERSIONS, version // 2)} if version > 1 else ()
    return [version - step for step in sorted(steps)]


def judge(
    current: Snapshot,
    baseline: Snapshot | None,
    settings: AlertSettings,
    earlier_items: Mapping[int, pl.DataFrame] | None = None,
    already_alerted: Collection[str] = (),
) -> tuple[list[Comparison], list[Alert]]:
    """`earlier_items` holds the items scored in each of `versions_to_look_back_to`.

    `already_alerted` names the schemas that the version before found worse than the baseline.
    """
    comparisons: list[Comparison] = []
    found: dict[tuple[str, str], Alert] = {}
    for version, items in (earlier_items or {}).items():
        is_last_night = version == current.version - 1
        for comparison in compare(*current.split(items, version), scope="new_items"):
            if any(parts.is_empty() for parts in comparison.parts):
                continue
            comparisons.append(comparison)
            for alert in diagnose(comparison, settings, NEW_ITEMS_LEVEL):
                said = found.get((alert.schema, alert.cause))
                if is_last_night or (
                    alert.severity == "alert" and not (said and said.severity == "alert")
                ):
                    found[alert.schema, alert.cause] = alert

    alerts = list(found.values())
    looked_at_again = {comparison.schema.name for comparison in comparisons} - set(already_alerted)
    for comparison in compare(baseline, current) if baseline else ():
        level = GROWN_ROUND_LEVEL if comparison.schema.name in looked_at_again else LEVEL
        comparisons.append(comparison)
        alerts += diagnose(comparison, settings, level)
    return comparisons, alerts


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
            settings.alerts,
            {back: scored_items(store, name, back) for back in versions_to_look_back_to(version)},
            _alerted_schemas(store, name, version - 1, baseline),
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
    """The round's own `baseline`; else the study's, if that is earlier; else the round before."""
    entry = settings.round_named(name)
    own, shared = entry.baseline if entry else None, settings.alerts.baseline
    known = [*order, *(entry.name for entry in settings.rounds)]
    for chosen in filter(None, (own, shared)):
        if chosen not in known:
            raise InputError(
                f"{settings.path}: the baseline {chosen!r} is not a round; "
                f"did you mean {nearest(chosen, known)!r}?"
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
