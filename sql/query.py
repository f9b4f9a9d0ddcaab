"""Runs a user's query."""

from collections.abc import Iterator
from typing import Any

import duckdb

from iaaflow.model.errors import InputError
from iaaflow.sql.store import Store

Rows = Iterator[tuple[Any, ...]]


def run_query(store: Store, query: str) -> tuple[list[str], Rows]:
    """The column names, and the rows as they come."""

    def refusal(error: duckdb.Error) -> InputError:
        return InputError(f"{store.path}: {str(error).strip()}".replace("\n\n", "\n"))

    try:
        statements = store.connection.extract_statements(query)
        # A read-only connection would still let COPY overwrite files, the study among them.
        if [statement.type for statement in statements] != [duckdb.StatementType.SELECT]:
            raise InputError(
                "the study is read-only: give one SELECT (or FROM, DESCRIBE, SHOW) query"
            )
        cursor = store.connection.execute(statements[0])
    except duckdb.Error as error:
        raise refusal(error) from None

    def rows() -> Rows:
        try:
            while batch := cursor.fetchmany(10_000):
                yield from batch
        except duckdb.Error as error:
            raise refusal(error) from None

    return [column[0] for column in cursor.description], rows()
