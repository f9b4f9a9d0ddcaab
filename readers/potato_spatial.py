"""Potato's `spatial_annotation`: cuboids, points, polylines and point sets."""

from itertools import chain
from operator import attrgetter
from typing import Annotated, Any

import numpy as np
import polars as pl
from msgspec import Meta, Struct

from iaaflow.model.tables import CENTER, ROTATION, SIZE
from iaaflow.readers.potato_values import Decoded, Label, Layout, Question, column, decode_values
from iaaflow.readers.reading import SEQUENCES

Vector = tuple[float, float, float]
_UPRIGHT = (0.0, 0.0, 0.0, 1.0)


class _Object(Struct, tag_field="type", kw_only=True, gc=False):
    label: Label = None
    frame: Any = None


class _Box(Struct, gc=False):
    center: Vector
    size: Vector
    rotation: tuple[float, float, float, float] | None = None


class _Cuboid(_Object, tag="cuboid_3d"):
    coordinates: _Box


class _Point(_Object, tag="point_3d"):
    coordinates: Vector


class _Polyline(_Object, tag="polyline_3d"):
    coordinates: list[Vector]


class _PointSet(_Object, tag="segment_3d"):
    indices: list[Annotated[int, Meta(ge=0, lt=2**32)]]


def _vectors(vectors: Any, names: list[str]) -> dict[str, Any]:
    numbers = np.fromiter(chain.from_iterable(vectors), np.float64)
    return dict(zip(names, numbers.reshape(-1, len(names)).T.copy(), strict=True))


def _cuboids(objects: list[_Cuboid]) -> dict[str, Any]:
    boxes = list(map(attrgetter("coordinates"), objects))
    return {
        **_vectors(map(attrgetter("center"), boxes), CENTER),
        **_vectors(map(attrgetter("size"), boxes), SIZE),
        **_vectors([box.rotation or _UPRIGHT for box in boxes], ROTATION),
    }


def _points(objects: list[_Point]) -> dict[str, Any]:
    return _vectors(map(attrgetter("coordinates"), objects), CENTER)


def _polylines(objects: list[_Polyline]) -> dict[str, Any]:
    vertices = [list(chain.from_iterable(line.coordinates)) for line in objects]
    return {"vertices": pl.Series(vertices, dtype=pl.List(pl.Float64))}


def _point_sets(objects: list[_PointSet]) -> dict[str, Any]:
    indices = pl.Series([points.indices for points in objects], dtype=pl.List(pl.Int64))
    return {"indices": indices.list.unique().list.sort()}


_SHAPES: dict[type, tuple[str, Any]] = {
    _Cuboid: ("cuboid", _cuboids),
    _Point: ("point", _points),
    _Polyline: ("polyline", _polylines),
    _PointSet: ("point_set", _point_sets),
}


def _columns(objects: list[_Object]) -> pl.DataFrame:
    types = set(map(type, objects)) or {_Cuboid}
    frames = []
    for shape_type in types:
        shape, geometry = _SHAPES[shape_type]
        if len(types) == 1:
            rows, members = np.arange(len(objects)), objects
        else:
            rows = np.flatnonzero([type(entry) is shape_type for entry in objects])
            members = [objects[row] for row in rows]
        frame = pl.DataFrame({"row": rows, **geometry(members)})
        frames.append(frame.with_columns(shape=pl.lit(shape)))
    return (
        pl.concat(frames, how="diagonal")
        .sort("row")
        .drop("row")
        .with_columns(
            label=column(objects, "label", pl.String),
            in_sequence=any(entry.frame is not None for entry in objects),
        )
    )


_LAYOUT = Layout(list, _Cuboid | _Point | _Polyline | _PointSet, lambda value: value, _columns)


def decode_spatial(question: Question) -> list[Decoded]:
    records, problems = decode_values(question.entries.value, _LAYOUT)
    not_scored = SEQUENCES if records["in_sequence"].any() else None
    return [Decoded(question.schema("objects_3d"), records, problems, not_scored)]
