"""Run the settings' rounds on their schedule, and on demand, until stopped."""

import argparse
import signal
from datetime import datetime
from importlib import import_module

from iaaflow.cli.options import add_config, add_db, config_files
from iaaflow.cli.terminal import say
from iaaflow.model.errors import InputError
from iaaflow.model.settings import load_settings


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_db(parser)
    add_config(parser)
    parser.add_argument(
        "--name",
        metavar="NAME",
        help="the study's name on the Prefect server (default: its folder's name and a digest)",
    )


def execute(arguments: argparse.Namespace) -> int:
    from iaaflow.flows.events import study_name
    from iaaflow.flows.served import claim, require_valid_name
    from iaaflow.flows.server import prefect_server

    settings_file, potato_config = config_files(arguments)
    if potato_config:
        raise InputError(f"{potato_config}: name it as a round's potato_config in the settings")
    settings = load_settings(settings_file)
    if not settings.rounds:
        raise InputError(
            f"{settings.path}: there are no rounds to serve; 'iaaflow init SOURCE' writes them"
        )
    db = arguments.db
    name = require_valid_name(arguments.name or study_name(db))

    def check_schedule() -> None:
        import_module("iaaflow.flows.deployment").schedule_of(settings)

    stops = (signal.SIGINT, signal.SIGTERM)
    handlers = {stop: signal.signal(stop, signal.default_int_handler) for stop in stops}
    try:
        with claim(db), prefect_server(check_schedule, schedules_of=study_name(db)) as private:
            from prefect.client.orchestration import get_client

            from iaaflow.flows.serving import Serving

            with get_client(sync_client=True) as client:
                Serving(client, private, db, settings, name, _log).until_interrupted()
    except KeyboardInterrupt:
        _log("Stopped.")
    finally:
        for stop, handler in handlers.items():
            signal.signal(stop, handler)
    return 0


def _log(message: str) -> None:
    say(f"{datetime.now():%Y-%m-%d %H:%M:%S} {message}")
