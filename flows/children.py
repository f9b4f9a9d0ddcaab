"""Child processes that cannot outlive their parent, even a killed one.

The parent holds the only writing end of the child's stdin, and the child exits when that closes.
"""

import os
import subprocess
import sys
import threading
from collections.abc import Mapping
from queue import SimpleQueue
from typing import IO


def spawn(
    module: str, *arguments: str, environment: Mapping[str, str], log: IO[bytes], stdout: int
) -> "subprocess.Popen[str]":
    """Runs a module of this package, which must call `follow_parent`."""
    return subprocess.Popen(
        # -P keeps the working folder, which holds users' files, off the import path.
        [sys.executable, "-P", "-m", f"iaaflow.flows.{module}", *arguments],
        env=os.environ | environment,
        stdin=subprocess.PIPE,
        stdout=stdout,
        stderr=log,
        text=True,
        # Ctrl-C then reaches the parent alone, which can still record how the run ended.
        start_new_session=True,
    )


def follow_parent() -> "SimpleQueue[bytes]":
    """Ends this process when its parent ends. Returns the lines that the parent sends."""
    lines: SimpleQueue[bytes] = SimpleQueue()

    def follow() -> None:
        # Unbuffered: a thread that waits in a buffer holds a lock that a normal exit needs.
        with open(sys.stdin.fileno(), "rb", buffering=0, closefd=False) as pipe:
            for line in pipe:
                lines.put(line)
        os._exit(1)

    threading.Thread(target=follow, daemon=True).start()
    return lines


def last_words(log: IO[bytes]) -> str:
    log.seek(0)
    return " ".join(log.read().decode(errors="replace").strip().splitlines()[-3:])
