"""Time iaaflow against Potato on generated studies, and print a Markdown table.

    python benchmarks/speed.py --kinds boxes steps --size 100000

Each figure is for a whole process, from start to exit: imports, reading, scoring and output.
Memory is the peak resident size of the largest process. Exits with 1 if the figures differ.
"""

import argparse
import json
import math
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from generate import KINDS, TABLE_NAME

HERE = Path(__file__).resolve().parent
WORK = HERE / ".work"
PEER = "potato-annotation==2.12.1"
SET_FIGURES = ("mean_agreement", "mean_object_count_diff", "n_items", "n_pairs")
STEP_FIGURES = ("alpha_nominal", "cohen_kappa", "percent_agreement", "n_items")
TOLERANCE = 1e-9
# ru_maxrss is in bytes on macOS and in KiB elsewhere.
RSS_PER_MIB = 2**20 if sys.platform == "darwin" else 2**10


@dataclass(frozen=True)
class Timing:
    seconds: float
    peak_mib: float
    schemas: dict

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s, {self.peak_mib:,.0f} MiB"


def say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def study(kind: str, size: int, *, table: bool) -> Path:
    """The cached study, generated on first use. Delete .work/ after changing the generator."""
    folder = WORK / f"{kind}-{size}{'-table' if table else ''}"
    if not folder.exists():
        say(f"Generating {folder.name}")
        # Renamed when whole, so an interrupted run leaves nothing to be mistaken for a study.
        draft = folder.with_suffix(".draft")
        shutil.rmtree(draft, ignore_errors=True)
        # In a process of its own: on Linux our peak memory would be the floor of every child's.
        command = [sys.executable, HERE / "generate.py", kind, str(size), draft]
        subprocess.run(command + ["--table"] * table, check=True, stdout=subprocess.DEVNULL)
        draft.rename(folder)
    return folder / TABLE_NAME if table else folder


def install_peer() -> Path:
    environment = WORK / "peer"
    python, installed = environment / "bin" / "python", environment / "installed.txt"
    if not installed.exists() or installed.read_text() != PEER:
        say(f"Installing {PEER} into {environment}")
        subprocess.run([sys.executable, "-m", "venv", "--clear", environment], check=True)
        subprocess.run([python, "-m", "pip", "install", "-q", PEER], check=True, stdout=sys.stderr)
        installed.write_text(PEER)
    return python


def measure(command: list) -> Timing:
    """Run once in an empty folder, so that no database or settings file carries over."""
    with (
        tempfile.TemporaryDirectory() as folder,
        tempfile.TemporaryFile("w+") as output,
        tempfile.TemporaryFile("w+") as errors,
    ):
        start = time.perf_counter()
        with subprocess.Popen(command, cwd=folder, stdout=output, stderr=errors) as process:
            _, status, usage = os.wait4(process.pid, 0)
            seconds = time.perf_counter() - start
            process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode:
            errors.seek(0)
            sys.exit(f"{' '.join(map(str, command))}: exit {process.returncode}\n{errors.read()}")
        output.seek(0)
        return Timing(seconds, usage.ru_maxrss / RSS_PER_MIB, json.load(output)["schemas"])


def median(command: list, repeats: int) -> Timing:
    runs = [measure(command) for _ in range(repeats)]
    return Timing(
        statistics.median(run.seconds for run in runs),
        statistics.median(run.peak_mib for run in runs),
        runs[0].schemas,
    )


def differences(kind: str, reference: Timing, other: Timing) -> list[str]:
    schema = KINDS[kind].scheme["name"]
    expected, found = (timing.schemas[schema]["metrics"] for timing in (reference, other))
    return [
        f"{name} is {b}, expected {a}"
        for name in (STEP_FIGURES if kind == "steps" else SET_FIGURES)
        for a, b in [(expected.get(name), found.get(name))]
        if a is None or b is None or not math.isclose(a, b, rel_tol=0, abs_tol=TOLERANCE)
    ]


def settings(kind: str) -> list:
    """Potato matches segments across tiers, so iaaflow must too for the figures to be equal."""
    if kind != "segments":
        return []
    path = WORK / "like-potato.toml"
    path.write_text(f'[schemas.{KINDS[kind].scheme["name"]}]\nmatch_within = "none"\n')
    return ["--config", path]


def compare(kind: str, args: argparse.Namespace, peer_python: Path | None) -> tuple[list, bool]:
    """One row of the table, and whether all the figures were equal."""
    source = study(kind, args.size, table=args.table)
    iaaflow = Path(sys.executable).with_name("iaaflow")
    options = [source, "--json", *settings(kind)]
    say(f"Timing iaaflow on {kind}")
    ours = {
        "score": median([iaaflow, "score", *options], args.repeats),
        "run": median([iaaflow, "run", *options, "--db", "benchmark.duckdb"], args.repeats),
    }
    peer = None
    if peer_python:
        folder = study(kind, args.size, table=False)
        say(f"Timing Potato on {kind}")
        peer = measure([peer_python, HERE / "peer.py", folder])

    problems = [
        f"{kind}, iaaflow {command}: {problem}"
        for command, timing in ours.items()
        for problem in differences(kind, peer or ours["score"], timing)
    ]
    for problem in problems:
        say(problem)
    cells = [
        f"{timing} ({peer.seconds / timing.seconds:.1f}x)" if peer else timing
        for timing in ours.values()
    ]
    verdict = "DIFFERENT" if problems else "equal"
    return [kind, f"{args.size:,}", peer or "not run", *cells, verdict], not problems


def print_row(cells: list) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--kinds", nargs="+", choices=KINDS, default=list(KINDS))
    parser.add_argument("--size", type=int, default=100_000, help="objects or step labels")
    parser.add_argument("--repeats", type=int, default=3, help="of iaaflow; Potato runs once")
    parser.add_argument("--peer-python", type=Path, help=f"a Python with {PEER} (default: made)")
    parser.add_argument("--no-peer", action="store_true", help="time iaaflow alone")
    parser.add_argument("--table", action="store_true", help="iaaflow reads the answers as CSV")
    args = parser.parse_args()
    if args.size < 1 or args.repeats < 1:
        parser.error("--size and --repeats must be at least 1")

    # absolute(), since resolve() would follow the link out of the virtual environment.
    peer_python = None if args.no_peer else (args.peer_python or install_peer()).absolute()
    results = [compare(kind, args, peer_python) for kind in args.kinds]

    header = ["Study", "Size", "Potato", "`iaaflow score`", "`iaaflow run`", "Figures"]
    for row in (header, ["---"] * len(header), *(row for row, _ in results)):
        print_row(row)
    return 0 if all(equal for _, equal in results) else 1


if __name__ == "__main__":
    sys.exit(main())
