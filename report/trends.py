"""Each schema's figures over the rounds up to this one, and over this round's versions."""

from markupsafe import Markup

from iaaflow.report.charts import Point, line_chart
from iaaflow.report.published import Published, Row, grouped

MOST_ROUNDS, MOST_VERSIONS = 12, 30

# Title, metric and the top of the axis.
_SET_CHARTS = (
    ("Raw agreement", "mean_agreement", 1.0),
    ("Count difference per pair", "mean_object_count_diff", None),
)
_LABEL_CHARTS = (
    ("Alpha, corrected for chance", "alpha_nominal", 1.0),
    ("Raw agreement", "percent_agreement", 1.0),
)

# A replaced version sees each earlier round as it stood when that version was last judged.
_ROUNDS = f"""
    select earlier.round, earlier.round as name, max(earlier.version) as version,
        earlier.position as place
    from rounds as earlier, @rounds as this
    where (earlier.round, earlier.version) = (this.round, this.version)
        or earlier.position < this.position and (
            this.is_latest or earlier.created_at <= (
                select max(created_at) from iaa_data.reviews
                where round = $round and version = $version
            )
        )
    group by all order by place desc limit {MOST_ROUNDS}"""
_VERSIONS = f"""
    select round, 'v' || version as name, version, version as place
    from rounds where round = $round and version <= $version
    order by place desc limit {MOST_VERSIONS}"""


def trends(published: Published) -> list[Row]:
    by_round = _history(published, _ROUNDS)
    by_version = _history(published, _VERSIONS) if published.version > 1 else grouped([])
    found = []
    for schema in published.detailed:
        rounds, versions = (_stops(rows[schema["schema"]]) for rows in (by_round, by_version))
        found.append(
            schema
            | {
                "rounds": rounds,
                "round_charts": _charts(schema, rounds),
                "versions": versions,
                "version_charts": _charts(schema, versions),
            }
        )
    return found


def _history(published: Published, stops: str) -> dict[str, list[Row]]:
    metrics = [metric for _, metric, _ in (*_SET_CHARTS, *_LABEL_CHARTS)]
    query = f"""
        select name, version, schema, schemas.kind, scoring, metric, value, ci_low, ci_high, n_items
        from ({stops})
        inner join all_versions.schemas as schemas using (round, version)
        inner join all_versions.agreement using (round, version, schema)
        where raters = 'human' and (list_contains($metrics, metric) or starts_with(metric, 'loss_'))
        order by place"""
    return grouped(published.rows(query, metrics=metrics))


def _stops(rows: list[Row]) -> list[Row]:
    """A round or version each. `is_break` marks one that was scored unlike the one before."""
    stops: list[Row] = []
    for name, own in grouped(rows, "name").items():
        method = own[0]["kind"], own[0]["scoring"]
        stops.append(
            {
                "name": name,
                "version": own[0]["version"],
                "n_items": own[0]["n_items"],
                "method": method,
                "is_break": bool(stops) and stops[-1]["method"] != method,
                "figures": {row["metric"]: row for row in own if row["value"] is not None},
            }
        )
    return stops


def _charts(schema: Row, stops: list[Row]) -> list[tuple[str, Markup]]:
    if len(stops) < 2:
        return []
    return [
        (title, line_chart(title, [_point(stop, metric) for stop in stops], top))
        for title, metric, top in (_SET_CHARTS if schema["is_set"] else _LABEL_CHARTS)
    ]


def _point(stop: Row, metric: str) -> Point:
    found = stop["figures"].get(metric, {})
    return Point(
        stop["name"] + ("†" if stop["is_break"] else ""),
        found.get("value"),
        found.get("ci_low"),
        found.get("ci_high"),
        joined=not stop["is_break"],
    )
