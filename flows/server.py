"""Gives flows a Prefect server: the user's where one is configured, or else a private one."""

import json
import os
import secrets
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from iaaflow.model.errors import InputError


class PrivateServer:
    """A server on loopback, with a password, that ends with this process.

    It begins to load at once, so that it does so while this process loads Prefect's client.
    """

    def __init__(self) -> None:
        self.password = f"iaaflow:{secrets.token_urlsafe(32)}"
        self._log = tempfile.TemporaryFile()  # noqa: SIM115
        settings = {
            "PREFECT_SERVER_API_AUTH_STRING": self.password,
            "PREFECT_SERVER_CORS_ALLOWED_ORIGINS": "http://127.0.0.1",
            "PREFECT_SERVER_REGISTER_BLOCKS_ON_START": "false",
            "PREFECT_SERVER_UI_ENABLED": "false",
        }
        self._process = subprocess.Popen(
            # -P keeps the working folder, which holds users' files, off the import path.
            [sys.executable, "-P", "-m", "iaaflow.flows.server_process"],
            env=os.environ | settings,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._log,
            text=True,
            # Ctrl-C then reaches this process alone, which can still record how the run ended.
            start_new_session=True,
        )

    def start(self, database: Path, schedules: bool = False) -> None:
        assert self._process.stdin
        database.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        wish = {"database": str(database), "schedules": schedules}
        print(json.dumps(wish), file=self._process.stdin, flush=True)

    def wait_for_url(self) -> str:
        assert self._process.stdout
        for line in self._process.stdout:
            if line.strip().isdigit():
                return f"http://127.0.0.1:{line.strip()}/api"
        self._log.seek(0)
        last_words = self._log.read().decode(errors="replace").strip().splitlines()[-3:]
        raise RuntimeError(f"the private Prefect server did not start: {' '.join(last_words)}")

    def close(self) -> None:
        self._process.kill()
        self._process.communicate()
        self._log.close()


@contextmanager
def prefect_server(meanwhile: Callable[[], object] = lambda: None) -> Iterator[None]:
    """Flows called in the block have a server. `meanwhile` runs while a private one loads."""
    # The run's own messages say what happened; Prefect's still go to the server's logs.
    os.environ.setdefault("PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL", "CRITICAL")
    os.environ.setdefault("PREFECT_LOGGING_HANDLERS_DEBUG_LEVEL", "CRITICAL")
    with ExitStack() as stack:
        private = None
        if not os.environ.get("PREFECT_API_URL"):
            private = PrivateServer()
            stack.callback(private.close)

        import prefect
        from prefect import settings

        current = settings.get_current_settings()
        if private is None or current.api.url:
            stack.close()
            _require_reachable(str(current.api.url))
        else:
            # Not Prefect's own database: migrating that could break another installed version.
            private.start(current.home / "iaaflow" / f"prefect-{prefect.__version__}.db")
            meanwhile()
            os.environ["no_proxy"] = (
                f"127.0.0.1,{os.environ.get('no_proxy') or os.environ.get('NO_PROXY', '')}"
            )
            updates = {
                settings.PREFECT_API_URL: private.wait_for_url(),
                settings.PREFECT_API_AUTH_STRING: private.password,
            }
            stack.enter_context(
                settings.temporary_settings(updates, restore_defaults={settings.PREFECT_API_KEY})
            )
        stack.callback(_flush)
        yield


def _require_reachable(url: str) -> None:
    from prefect.client.orchestration import get_client

    try:
        with get_client(sync_client=True) as client:
            client.read_flows(limit=1)
    except Exception as error:
        raise InputError(
            f"the configured Prefect server, {url}, cannot be used: {str(error).splitlines()[0]}. "
            "Start it or correct its password, or unset PREFECT_API_URL to run without it"
        ) from None


def _flush() -> None:
    """Sends the task records and logs that are still queued, while the server is there."""
    from prefect.events.worker import EventsWorker
    from prefect.logging.handlers import APILogWorker

    EventsWorker.drain_all(timeout=30)
    APILogWorker.drain_all(timeout=30)
