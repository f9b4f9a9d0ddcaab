"""One run of a served study, as a child process: `python -m iaaflow.flows.run_process RUN_ID`."""

import gc
import sys
from uuid import UUID

from iaaflow.flows.children import follow_parent


def main() -> None:
    follow_parent()
    gc.disable()
    from prefect.client.orchestration import get_client
    from prefect.flow_engine import run_flow

    from iaaflow.flows.deployment import unattended_flow
    from iaaflow.flows.server import flush_records

    gc.freeze()
    gc.enable()
    # The parent reports failures: it outlives a crash, and remembers settings that have broken.
    unattended_flow.on_failure_hooks.clear()
    unattended_flow.on_crashed_hooks.clear()
    with get_client(sync_client=True) as client:
        run = client.read_flow_run(UUID(sys.argv[1]))
    run_flow(unattended_flow, run, return_type="state")
    flush_records()


if __name__ == "__main__":
    main()
