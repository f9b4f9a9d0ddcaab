"""The outlines of 3D objects as seen along one axis, and how two objects differ in words."""

import numpy as np

from iaaflow.metrics.arrays import Floats
from iaaflow.metrics.cuboids import Cuboids
from iaaflow.report.published import Row

FROM_ABOVE, FROM_THE_SIDE = [0, 1], [0, 2]
_MOST_VERTICES = 60


def outlines(objects: list[Row], plane: list[int]) -> list[Floats]:
    """For each object, its vertices in `plane`, one to a row. A point has one."""
    boxes = iter(_silhouettes([o for o in objects if o["shape"] == "cuboid"], plane))
    return [next(boxes) if o["shape"] == "cuboid" else _vertices(o)[:, plane] for o in objects]


def differences(one: Row, other: Row) -> list[str]:
    """What a bird's-eye view makes hard to judge, height above all."""
    if one["shape"] == "polyline":
        return []
    dx, dy, dz = (other[axis] - one[axis] for axis in "xyz")
    found = [f"centres {np.hypot(dx, dy):,.1f} m apart sideways, {abs(dz):,.1f} m in height"]
    if one["shape"] == "cuboid":
        boxes = _cuboids([one, other])
        cosine = boxes.axes[:, 0, 0] @ boxes.axes[:, 0, 1]
        if (turn := np.degrees(np.arccos(np.clip(cosine, -1, 1)))) >= 5:
            found.append(f"headings {turn:.0f}° apart")
        if (ratio := boxes.volume.max() / boxes.volume.min()) >= 1.25:
            found.append(f"one has {ratio:,.1f} times the volume")
    return found


def _cuboids(rows: list[Row]) -> Cuboids:
    center, size, rotation = (
        np.array([[row[name] for row in rows] for name in names], dtype=np.float64)
        for names in ("xyz", ("length", "width", "height"), ("qx", "qy", "qz", "qw"))
    )
    return Cuboids(center, size, rotation)


def _silhouettes(rows: list[Row], plane: list[int]) -> Floats:
    """A box's shadow is the hexagon that its three edges trace, taken in order of direction."""
    boxes = _cuboids(rows)
    edges = (2 * boxes.axes * boxes.half)[plane].T  # box, edge, coordinate
    points_down = np.arctan2(edges[..., 1], edges[..., 0]) < 0
    edges = np.where(points_down[..., None], -edges, edges)
    order = np.argsort(np.arctan2(np.abs(edges[..., 1]), edges[..., 0]), axis=1)
    edges = np.take_along_axis(edges, order[..., None], axis=1)
    half_way = edges.cumsum(axis=1) - edges.sum(axis=1, keepdims=True) / 2
    corners: Floats = boxes.center[plane].T[:, None] + np.hstack([half_way, -half_way])
    return corners


def _vertices(row: Row) -> Floats:
    if row["shape"] == "point":
        return np.array([[row[axis] for axis in "xyz"]])
    vertices: Floats = np.reshape(row["vertices"], (-1, 3))
    kept = np.linspace(0, len(vertices) - 1, min(len(vertices), _MOST_VERTICES))
    return vertices.take(kept.round().astype(int), axis=0)
