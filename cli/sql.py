"""Run a read-only SQL query on the study."""

import argparse

from iaaflow.cli.options import add_config, add_db


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("query", help="for example: select * from agreement")
    parser.add_argument("--format", choices=("table", "csv", "json"), default="table")
    add_db(parser)
    add_config(parser, used=False)


def execute(arguments: argparse.Namespace) -> int:
    from iaaflow.cli.rows import WRITERS
    from iaaflow.sql.query import run_query
    from iaaflow.sql.store import reading

    with reading(arguments.db) as store:
        WRITERS[arguments.format](*run_query(store, arguments.query))
    return 0
