"""Picks each schema's worst items, and has them drawn."""

from iaaflow.report.birds_eye import birds_eye
from iaaflow.report.published import Published, Row, grouped
from iaaflow.report.step_grid import label_keys, step_grid
from iaaflow.report.timeline import timeline

MOST_DRAWN, MOST_LISTED = 3, 8
# Shapes and cells for one item, and for all the drawings of a page: these bound its size.
_MOST_MARKS, _MOST_MARKS_IN_ALL = 1500, 9000


def worst_items(published: Published) -> list[Row]:
    worst = _ranked(published)
    schemas = [schema for schema in published.detailed if worst[schema["schema"]]]
    n_drawings = MOST_DRAWN * sum(schema["kind"] != "categorical" for schema in schemas)
    most_marks = min(_MOST_MARKS, _MOST_MARKS_IN_ALL // max(n_drawings, 1))
    found = []
    for schema in schemas:
        is_drawn = schema["kind"] != "categorical"
        items = worst[schema["schema"]][: MOST_DRAWN if is_drawn else MOST_LISTED]
        _add_conflicts(published, schema, items)
        if is_drawn:
            _add_drawings(published, schema, items, most_marks)
        grids = [item["drawing"] for item in items if schema["kind"] == "steps"]
        found.append(schema | {"worst": items, "label_keys": label_keys(grids)})
    return found


def _ranked(published: Published) -> dict[str, list[Row]]:
    """In the order of the view `disagreements`, each with its least agreeing pair."""
    query = """
        with pairs as (from @item_agreement where raters = 'human'),
        items as (
            select schema, item, round(avg(agreement), 12) as item_agreement,
                count(*) as n_pairs, count(*) over (partition by schema) as n_imperfect,
                row_number() over (
                    partition by schema order by item_agreement, sum(count_a + count_b) desc, item
                ) as place
            from pairs group by schema, item having item_agreement < 1 - 1e-9
            qualify place <= $most
        )
        from items inner join pairs using (schema, item)
        qualify row_number() over (
            partition by schema, item
            order by agreement, count_a + count_b desc, annotator_a, annotator_b
        ) = 1
        order by place"""
    return grouped(published.rows(query, most=MOST_LISTED))


def _add_conflicts(published: Published, schema: Row, items: list[Row]) -> None:
    """For objects and segments, only those of the pair that is drawn."""
    among, names = _among(items)
    if schema["is_set"]:
        among += " and list_contains($pairs, [item, annotator_a, annotator_b])"
        names["pairs"] = [[i["item"], i["annotator_a"], i["annotator_b"]] for i in items]
    rows = published.rows(f"from @disagreements where {among}", **names)
    by_item = grouped(rows, "item")
    for item in items:
        own = by_item[item["item"]]
        item["conflicts"] = _varied(own) if schema["is_set"] else own


def _varied(conflicts: list[Row]) -> list[Row]:
    """Only the first few are described, so the worst of each kind leads; in time, the longest."""
    ranked = sorted(conflicts, key=lambda r: (r["agreement"], (r["start"] or 0) - (r["end"] or 0)))
    leaders = {id(rows[0]) for rows in grouped(ranked, "conflict").values()}
    return sorted(ranked, key=lambda row: id(row) not in leaders)


def _add_drawings(published: Published, schema: Row, items: list[Row], most_marks: int) -> None:
    among, names = _among(items)
    answers = grouped(
        published.rows(
            f"""select item, annotator, is_machine from @answers
            where {among} and status != 'rejected' order by is_machine, annotator""",
            **names,
        ),
        "item",
    )
    query = (
        f"select * exclude (indices) from @objects where {among} order by annotator, object"
        if schema["is_set"]
        else f"from @step_labels where {among} order by annotator, step"
    )
    marks = grouped(published.rows(query, **names), "item")
    for item in items:
        people, own = answers[item["item"]], marks[item["item"]]
        if schema["is_set"]:
            _mark_outcomes(item, own)
        if schema["kind"] == "objects_3d":
            item["drawing"] = birds_eye(item, [o for o in own if o["side"]], most_marks)
        elif schema["kind"] == "segments":
            item["drawing"] = timeline(item, people, own, most_marks)
        else:
            item["drawing"] = step_grid(item, people, own, most_marks)


def _among(items: list[Row]) -> tuple[str, Row]:
    """A condition on constants, which DuckDB pushes down into every table behind a view."""
    names = {f"item_{n}": item["item"] for n, item in enumerate(items)}
    condition = f"schema = $schema and item in ({', '.join(f'${name}' for name in names)})"
    return condition, names | {"schema": items[0]["schema"]}


def _mark_outcomes(item: Row, objects: list[Row]) -> None:
    """Gives the pair's objects a `side` and an `outcome`, and each conflict its `objects`."""
    sides = {item["annotator_a"]: "a", item["annotator_b"]: "b"}
    for row in objects:
        row["side"] = sides.get(row["annotator"])
        row["outcome"] = "match" if row["side"] else "unpaired"
    by_number = {(row["side"], row["object"]): row for row in objects}
    for conflict in item["conflicts"]:
        keys = [(side, conflict[f"object_{side}"]) for side in "ab"]
        conflict["objects"] = [by_number[key] for key in keys if key in by_number]
        for row in conflict["objects"]:
            row["outcome"] = conflict["conflict"]
    item["tally"] = {
        name: len(rows) for name, rows in grouped(item["conflicts"], "conflict").items()
    }
