"""Ingest, check, score, publish a version, compare, alert and report, as a Prefect flow."""

import argparse
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from iaaflow.cli.options import add_db, add_sources, config_files
from iaaflow.cli.terminal import progress_bar, say
from iaaflow.model.errors import InputError
from iaaflow.model.settings import load_settings

if TYPE_CHECKING:
    from iaaflow.flows.agreement import Outcome

ALERT_FIRED = 3


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_sources(parser)
    add_db(parser)
    parser.add_argument(
        "--fail-on-alert",
        action="store_true",
        help="exit with status 3 if a round that was run has an alert",
    )


def execute(arguments: argparse.Namespace) -> int:
    settings_file, potato_config = config_files(arguments)
    # Slips that show at a glance should not have to wait for a server.
    load_settings(settings_file)
    for source in arguments.sources:
        if not source.exists():
            raise InputError(f"{source}: no such file or folder")
    outcome = run_flow(
        arguments.db,
        settings_file,
        arguments.sources,
        arguments.round,
        potato_config,
        arguments.format,
    )

    from iaaflow.cli.summary import show

    show(outcome.results, arguments.json)
    tell_where(outcome, arguments.db)
    if outcome.problems:
        raise InputError("\n".join(map(str, outcome.problems)))
    fired = any("alert" in result.alerts["severity"] for result in outcome.results)
    return ALERT_FIRED if fired and arguments.fail_on_alert else 0


def run_flow(
    db: Path,
    settings_file: Path | None,
    sources: list[Path],
    round_name: str | None = None,
    potato_config: Path | None = None,
    source_format: str | None = None,
) -> "Outcome":
    from iaaflow.flows.server import prefect_server

    def load_libraries() -> None:
        for module in ("flows.agreement", "expectations.coverage"):
            import_module(f"iaaflow.{module}")

    with progress_bar("Starting Prefect"), prefect_server(meanwhile=load_libraries):
        from iaaflow.flows.agreement import RoundsFailedError, agreement_flow

        try:
            return agreement_flow(
                sources=[str(source) for source in sources],
                round_name=round_name,
                db=str(db),
                config=str(settings_file) if settings_file else None,
                potato_config=str(potato_config) if potato_config else None,
                source_format=source_format,
            )
        except RoundsFailedError as failure:
            return failure.outcome


def tell_where(outcome: "Outcome", db: Path) -> None:
    run = {result.round for result in outcome.results}
    for name in outcome.reviewed:
        if name not in run:
            say(f"{name} keeps its figures and was compared afresh; see its shifts and alerts.")
    if outcome.results:
        say(f"Tables: {db}")
