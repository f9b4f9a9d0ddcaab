-- One row per usable 3D object or time segment.
--   object: Its number in the answer, from 1, with the objects sorted by content.
--   shape: cuboid, point, polyline, point_set or segment.
--   tier: A segment's tier, or its event in a temporal grounding.
--   x: Centre of a cuboid, or position of a point, in metres.
--   y: As x.
--   z: As x; z is up.
--   length: Full extent along the cuboid's own x axis.
--   width: Full extent along its own y axis.
--   height: Full extent along its own z axis.
--   qx: Rotation from the cuboid's axes to the world's, as a quaternion.
--   qy: As qx.
--   qz: As qx.
--   qw: As qx; the real part.
--   start: Start of a segment, in seconds.
--   end: End of a segment, in seconds. Quote the name: "end".
--   vertices: A polyline's vertices as x, y, z, x, y, z...
--   indices: A point set's positions in its cloud.
select
    round,
    version,
    schema,
    item,
    annotator,
    object,
    shape,
    label,
    tier,
    x,
    y,
    z,
    length,
    width,
    height,
    qx,
    qy,
    qz,
    qw,
    start,
    "end",
    vertices,
    indices
from iaa_latest.objects
