"""One version of one round, as the parts of a report query it."""

import re
from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from iaaflow.sql.store import Store

Row = dict[str, Any]


def fetch(store: Store, query: str, **parameters: object) -> list[Row]:
    """Plain rows: results here are small, and a data frame would cost the import of Arrow."""
    cursor = store.connection.execute(query, parameters)
    names = [column[0] for column in cursor.description]
    return [dict(zip(names, values, strict=True)) for values in cursor.fetchall()]


def grouped(rows: list[Row], column: str = "schema") -> dict[Any, list[Row]]:
    """Keeps the rows' order. A value that has no rows gives an empty list."""
    groups = defaultdict(list)
    for row in rows:
        groups[row[column]].append(row)
    return groups


@dataclass(frozen=True)
class Published:
    """Schemas after the first `most_detailed` get their figures, but no charts or drawings."""

    store: Store
    round: str
    version: int
    most_detailed: int

    def rows(self, query: str, **parameters: object) -> list[Row]:
        """In `query`, `@name` stands for this version's rows of the view `name`."""
        own = r"(from all_versions.\1 where round = $round and version = $version)"
        query = re.sub(r"@(\w+)", own, query)
        return fetch(self.store, query, round=self.round, version=self.version, **parameters)

    @cached_property
    def schemas(self) -> list[Row]:
        """The scored schemas, those with an alert first, each with its `figures` for people."""
        schemas = self.rows(
            """select schema, kind, annotation_type, scoring,
                schema in (select schema from @alerts where is_current and severity = 'alert')
                    as has_alert
            from @schemas where not_scored is null order by has_alert desc, schema"""
        )
        figures = grouped(self.rows("from @agreement where raters = 'human'"))
        for number, schema in enumerate(schemas, 1):
            by_metric = {row["metric"]: row for row in figures[schema["schema"]]}
            is_set = "mean_agreement" in by_metric
            headline = by_metric["mean_agreement" if is_set else "alpha_nominal"]
            schema.update(number=number, is_set=is_set, figures=by_metric, headline=headline)
        return schemas

    @cached_property
    def detailed(self) -> list[Row]:
        """The schemas that have pairs of people to break down and draw."""
        return [s for s in self.schemas if s["headline"]["n_pairs"]][: self.most_detailed]

    @cached_property
    def labels(self) -> dict[str, list[Row]]:
        """Each schema's commonest labels among people, and those most often in dispute."""
        return grouped(
            self.rows(
                """select *,
                    n_uses / sum(n_uses) over (partition by schema) as share,
                    count(*) over (partition by schema) as n_rows,
                    row_number() over (partition by schema order by n_uses desc, label) as place,
                    row_number() over (
                        partition by schema order by n_uses - n_agreed desc, n_uses desc, label
                    ) as trouble
                from @label_agreement where raters = 'human'
                qualify place <= 20 or trouble <= 100
                order by trouble"""
            )
        )
