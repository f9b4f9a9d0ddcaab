"""Ingest, check, score, publish a version, compare, alert and report, as a Prefect flow."""

import argparse
import os
import traceback
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from iaaflow.cli.main import BAD_INPUT, UNEXPECTED
from iaaflow.cli.options import add_db, add_sources, config_files
from iaaflow.cli.terminal import complain, progress_bar, say
from iaaflow.model.errors import InputError
from iaaflow.model.settings import load_settings

if TYPE_CHECKING:
    from iaaflow.flows.outcome import Outcome

ALERT_FIRED = 3


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_sources(parser)
    add_db(parser)
    parser.add_argument(
        "--fail-on-alert",
        action="store_true",
        help="exit with status 3 if a round that was run has an alert",
    )
    parser.add_argument(
        "--unattended",
        action="store_true",
        help="for cron: report a failure to alerts.notify, and wait up to two minutes for a file "
        "that is still being written",
    )


def execute(arguments: argparse.Namespace) -> int:
    settings_file, potato_config = config_files(arguments)
    try:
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
            arguments.unattended,
        )
    except Exception as error:
        _notify_if_unattended(arguments, settings_file, str(error) or type(error).__name__)
        raise
    if outcome.problems:
        _notify_if_unattended(arguments, settings_file, outcome.failure)

    from iaaflow.cli.summary import show

    show(outcome.results, arguments.json)
    if failure := conclude(outcome, arguments.db):
        return failure
    return ALERT_FIRED if outcome.has_alert and arguments.fail_on_alert else 0


def run_flow(
    db: Path,
    settings_file: Path | None,
    sources: list[Path],
    round_name: str | None = None,
    potato_config: Path | None = None,
    source_format: str | None = None,
    unattended: bool = False,
) -> "Outcome":
    from iaaflow.flows.outcome import RoundsFailedError
    from iaaflow.flows.server import prefect_server

    def load_libraries() -> None:
        for module in ("flows.agreement", "expectations.coverage", "report.page"):
            import_module(f"iaaflow.{module}")

    with progress_bar("Starting Prefect"), prefect_server(meanwhile=load_libraries):
        from iaaflow.flows.agreement import agreement_flow

        try:
            return agreement_flow(
                sources=[str(source) for source in sources],
                round_name=round_name,
                db=str(db),
                config=str(settings_file) if settings_file else None,
                potato_config=str(potato_config) if potato_config else None,
                source_format=source_format,
                unattended=unattended,
            )
        except RoundsFailedError as failure:
            return failure.outcome


def conclude(outcome: "Outcome", db: Path) -> int:
    """Says where the files went and what went wrong. Returns the exit status for the latter."""
    run = [result.round for result in outcome.results]
    for name in outcome.reviewed:
        if name not in run:
            say(f"{name} keeps its figures and was compared afresh; see its shifts and alerts.")
    if outcome.results:
        say(f"Tables: {db}")
    for name in run:
        if name in outcome.reports:
            say(f"Report: {outcome.reports[name]}")
    for warning in outcome.warnings:
        complain(f"warning: {warning}")
    for problem in outcome.problems:
        if os.environ.get("IAAFLOW_DEBUG") and not isinstance(problem, InputError):
            traceback.print_exception(problem)
        complain(str(problem))
    return 0 if not outcome.problems else BAD_INPUT if outcome.is_bad_input else UNEXPECTED


def _notify_if_unattended(arguments: argparse.Namespace, config: Path | None, reason: str) -> None:
    if arguments.unattended:
        from iaaflow.tasks.failures import notify_failure

        for warning in notify_failure(arguments.db, config, reason):
            complain(f"warning: {warning}")
