"""Compares each round's latest version with its baseline and its own past, and records alerts."""

import json
from collections.abc import Collection, Mapping
from functools import cache

import msgspec
import polars as pl

from iaaflow.metrics.intervals import LEVEL
from iaaflow.model.alerts import Alert, alert_rows
from iaaflow.model.settings import AlertSettings, Settings
from iaaflow.model.tables import ITEM_KEY
from iaaflow.sql.store import Store, utc_now
from iaaflow.tasks.baselines import baseline_of, stand_ins_for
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
    looked_at_again: Collection[str] = (),
    stand_ins: Mapping[str, Snapshot] | None = None,
) -> tuple[list[Comparison], list[Alert]]:
    """`earlier_items` holds the items scored in each of `versions_to_look_back_to`.

    `looked_at_again` names the schemas to hold to the stricter level against the baseline.
    `stand_ins` gives other baselines to schemas that have no figure in `baseline`.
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
    between = {c.schema.name: c for c in compare(baseline, current)} if baseline else {}
    for name, stand_in in (stand_ins or {}).items():
        between[name] = Comparison(current.schemas[name], stand_in, current, "round")
    for comparison in between.values():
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
        baseline = baseline_of(name, list(latest), settings)
        stand_ins = stand_ins_for(store, name, baseline)
        sizes = msgspec.structs.replace(settings.alerts, notify=(), baseline=None)
        against = {other: latest[other] for other in (baseline, *stand_ins.values()) if other}
        basis = json.dumps([against, msgspec.to_builtins(sizes)])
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
            _looked_at_again(store, name, version),
            {schema: snapshot(other) for schema, other in stand_ins.items()},
        )
        figures, coverage = (store.view(view, name, version) for view in ("agreement", "coverage"))
        for schema in current.schemas.values():
            alerts += standing_alerts(schema, figures, coverage, settings.alerts)

        key = [name, version, len(past) + 1]
        store.write("insert into iaa_data.reviews values (?, ?, ?, ?, ?)", [*key, utc_now(), basis])
        for table, rows in ("shifts", shift_rows(comparisons)), ("alerts", alert_rows(alerts)):
            columns = "? as round, ? as version, ? as review, *"
            store.write(
                f"insert into iaa_data.{table} by name select {columns} from found", key, found=rows
            )
        reviewed.append(name)
    return reviewed


def _looked_at_again(store: Store, name: str, version: int) -> set[str]:
    """The schemas that have gained items since the first version, unless they already alert."""
    if version == 1:
        return set()
    first, now = (scored_items(store, name, own) for own in (1, version))
    grown = now.join(first, on=ITEM_KEY, how="anti").join(first, on="schema", how="semi")
    alerts = store.view("alerts", name, version - 1)
    standing = alerts.filter("is_current", scope="round", severity="alert")
    return set(grown["schema"].unique()) - set(standing["schema"])
