"""The figures at once, from the same stages as the flow, with no database."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

from iaaflow.model.tables import Parts
from iaaflow.tasks.match import match_shard
from iaaflow.tasks.shards import Shard
from iaaflow.tasks.steps import count_label_pairs

WORKERS = min(os.cpu_count() or 1, 8)


def score_shard(shard: Shard) -> Parts:
    return match_shard(shard) if shard.schema.is_set else count_label_pairs(shard)


def score_shards(shards: list[Shard], advance: Callable[[], object] = lambda: None) -> Parts:
    """`advance` is called as each shard is done."""
    scored = []
    with ThreadPoolExecutor(WORKERS) as pool:
        for parts in pool.map(score_shard, shards):
            scored.append(parts)
            advance()
    return Parts.merge(scored)
