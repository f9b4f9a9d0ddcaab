"""Says why an object or a label cannot be used."""

import polars as pl

from iaaflow.model.tables import BOUNDS, CENTER, ROTATION, SIZE

# Past this, squares and volumes lose all meaning or overflow.
_LARGEST = 1e20

_NUMBERS = {"cuboid": [*CENTER, *SIZE, *ROTATION], "point": CENTER, "segment": BOUNDS}
_SHOWN_AS = dict.fromkeys(ROTATION, "the rotation")


def _faults(shape: str) -> list[tuple[pl.Expr, str]]:
    faults = []
    for name in _NUMBERS.get(shape, ()):
        shown = _SHOWN_AS.get(name, name)
        faults += [
            (pl.col(name).is_null(), f"{shown} is absent"),
            (pl.col(name).abs() > _LARGEST, f"{shown} is not finite, or is over 1e20"),
        ]
    if shape == "cuboid":
        volume = pl.col("length") * pl.col("width") * pl.col("height")
        faults += [
            ((pl.min_horizontal(SIZE) <= 0) | (volume < 1e-100), "the box has no volume"),
            (pl.max_horizontal(pl.col(ROTATION).abs()) < 1e-9, "the rotation is all zeros"),
        ]
    elif shape == "segment":
        faults.append((pl.col("end") < pl.col("start"), "the segment ends before it starts"))
    elif shape == "polyline":
        vertices, number = pl.col("vertices"), pl.element()
        is_huge = vertices.list.eval(number.abs() > _LARGEST).list.any()
        # Three places on is the same axis of the next vertex.
        moves = vertices.list.eval((number - number.shift(3)).abs() > 1e-100).list.any()
        faults += [(is_huge, "a vertex is not finite"), (~moves, "the polyline has no length")]
    elif shape == "point_set":
        faults.append((pl.col("indices").list.len() == 0, "the point set is empty"))
    return faults


def mark_unusable_objects(objects: pl.DataFrame) -> pl.DataFrame:
    """Gives each unusable object a `problem`. Polars orders NaN above every number."""
    faults = [
        ((pl.col("shape") == shape) & is_faulty, reason)
        for shape in objects["shape"].drop_nulls().unique()
        for is_faulty, reason in _faults(shape)
    ]
    if not faults or not objects.select(pl.any_horizontal(f for f, _ in faults).any()).item():
        return objects
    reasons = (pl.when(is_faulty).then(pl.lit(reason)) for is_faulty, reason in faults)
    return objects.with_columns(problem=pl.coalesce("problem", *reasons))


def mark_conflicting_labels(labels: pl.DataFrame) -> pl.DataFrame:
    """Gives a `problem` to different labels for one unit of one answer, which must be adjacent."""
    unit = pl.col("answer", "step")
    is_sound = pl.col("problem").is_null()
    repeats = [
        pl.all_horizontal(unit.eq_missing(unit.shift(by)), is_sound.shift(by)) for by in (1, -1)
    ]
    reason = pl.lit("conflict: the annotator gave this a different label as well")
    return labels.with_columns(
        problem=pl.when(is_sound & pl.any_horizontal(repeats)).then(reason).otherwise("problem")
    )
