"""The job: ingest, check, score, publish, compare, alert and report."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, cast

from prefect import flow
from prefect.task_runners import TaskRunner, ThreadPoolTaskRunner

from iaaflow.flows import stages
from iaaflow.model.errors import InputError
from iaaflow.model.progress import announce
from iaaflow.model.settings import Settings, load_settings
from iaaflow.model.tables import Annotations, Parts
from iaaflow.sql.store import Store, drafting
from iaaflow.tasks.ingest import Batch, rounds_to_run
from iaaflow.tasks.load import order_rounds
from iaaflow.tasks.results import Findings, Result, stored_result
from iaaflow.tasks.score import WORKERS
from iaaflow.tasks.shards import Shard, cut


@dataclass
class Outcome:
    """`reviewed` also names rounds that were not run but whose baseline changed."""

    results: list[Result] = field(default_factory=list)
    reviewed: list[str] = field(default_factory=list)
    problems: list[InputError] = field(default_factory=list)


class RoundsFailedError(InputError):
    """Some rounds had bad input. The others were published, and are in `outcome`."""

    def __init__(self, outcome: Outcome) -> None:
        super().__init__("\n".join(map(str, outcome.problems)))
        self.outcome = outcome


@flow(
    name="iaaflow",
    task_runner=cast(TaskRunner[Any], ThreadPoolTaskRunner(max_workers=WORKERS)),
    persist_result=False,
)
def agreement_flow(
    sources: list[str] | None = None,
    round_name: str | None = None,
    db: str = "agreement.duckdb",
    config: str | None = None,
    potato_config: str | None = None,
    source_format: str | None = None,
) -> Outcome:
    """Scores `sources`; with none, the named round of the settings, or else all of them."""
    settings = load_settings(Path(config) if config else None)
    paths = [Path(source) for source in sources or ()]
    request = Batch(
        paths, round_name, Path(potato_config) if potato_config else None, source_format
    )
    outcome = Outcome()

    with drafting(Path(db)) as store:
        published: dict[str, tuple[Findings, bool]] = {}
        for batch in rounds_to_run(request, settings):
            try:
                with store.transaction():
                    published |= {
                        name: (
                            Findings.of(annotations),
                            _publish(store, name, annotations, settings),
                        )
                        for name, annotations in stages.ingest_task(batch, settings).items()
                    }
            except InputError as problem:
                outcome.problems.append(problem)
        if published:
            announce("Comparing rounds")
            order_rounds(store, settings)
            outcome.reviewed = stages.review_task(store, settings)
            outcome.results = [
                stored_result(store, name, *rest) for name, rest in published.items()
            ]

    for result in outcome.results:
        stages.artifact_task(result)
    if outcome.problems:
        raise RoundsFailedError(outcome)
    return outcome


def _publish(store: Store, name: str, annotations: Annotations, settings: Settings) -> bool:
    """Adds a version to the round unless nothing is new, and says whether it did."""
    announce(f"Loading {name}")
    loaded = stages.load_task(store, name, annotations, settings)
    if loaded is None:
        return False
    announce(f"Checking {name}")
    checks = stages.check_task(annotations)
    parts = _score_in_parallel(name, cut(annotations, only=loaded.changed_items))
    announce(f"Publishing {name}")
    stages.publish_task(loaded, annotations, checks, parts)
    return True


def _score_in_parallel(name: str, shards: list[Shard]) -> Parts:
    futures = [
        (stages.match_task if s.schema.is_set else stages.steps_task).submit(s) for s in shards
    ]
    scored: list[Parts] = []
    for future in futures:
        announce(f"Scoring {name}", len(scored), len(futures))
        scored.append(future.result())
    return Parts.merge(scored)
