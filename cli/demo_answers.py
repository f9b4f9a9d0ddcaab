"""Generated answers for the demo: what happened on a robot's run, and what each annotator marks.

Each schema has a function that draws the truth, and one that draws an imperfect view of it in the
shape that Potato stores. `difficulty` is about 0.5 to 1.5 and scales every kind of slip.
"""

import math
from dataclasses import dataclass
from random import Random
from typing import Any

Json = dict[str, Any]


@dataclass(frozen=True)
class Box:
    label: str
    x: float
    y: float
    size: tuple[float, ...]
    yaw: float


@dataclass(frozen=True)
class Sound:
    label: str
    start: float
    end: float


@dataclass(frozen=True)
class Lane:
    """A strip of the street along x, with places far enough apart that boxes do not overlap."""

    y: float
    heading: float
    spacing: float
    occupancy: float
    labels: tuple[str, ...]


BOX_COLOURS = {
    "car": "#1f77b4",
    "van": "#d62728",
    "pedestrian": "#2ca02c",
    "cyclist": "#9467bd",
    "bin": "#8c564b",
}
BOX_SIZES_M = {
    "car": (4.4, 1.8, 1.5),
    "van": (5.3, 2.0, 2.2),
    "pedestrian": (0.75, 0.7, 1.72),
    "cyclist": (1.8, 0.65, 1.75),
    "bin": (0.8, 0.7, 1.1),
}
MISTAKEN_FOR = {
    "car": "van",
    "van": "car",
    "pedestrian": "cyclist",
    "cyclist": "pedestrian",
    "bin": "pedestrian",
}
VEHICLES = ("car", "car", "car", "van")
# The robot is at the origin, on the near pavement; the road is to its left.
STREET = (
    Lane(-1.4, 0, 9.0, 0.2, ("bin",)),
    Lane(0.0, 0, 4.5, 0.17, ("pedestrian",)),
    Lane(2.8, 0, 6.4, 0.45, VEHICLES),
    Lane(4.9, 0, 9.0, 0.2, ("cyclist",)),
    Lane(7.3, 0, 12.0, 0.3, VEHICLES),
    Lane(10.6, math.pi, 12.0, 0.3, VEHICLES),
    Lane(13.4, math.pi, 6.4, 0.35, VEHICLES),
    Lane(16.2, math.pi, 4.5, 0.15, ("pedestrian", "pedestrian", "bin")),
)
RANGE_M = 21.0
SENSOR_HEIGHT_M = 0.9

SOUND_COLOURS = {
    "speech": "#1f77b4",
    "engine": "#d62728",
    "dog": "#2ca02c",
    "bell": "#9467bd",
    "horn": "#8c564b",
}
SOUND_SECONDS = {"speech": 4.0, "engine": 5.0, "dog": 2.2, "bell": 1.5, "horn": 1.6}

VERDICTS = ("correct", "partially_correct", "incorrect")
VERDICT_SHARES = (0.58, 0.24, 0.18)
ERROR_TYPES = ("navigation", "perception")
ACTIONS = (
    "follow the pavement",
    "wait at the kerb",
    "cross the road",
    "give way to a pedestrian",
    "steer round an obstacle",
    "plan a new route",
    "check the house number",
)

OUTCOMES = ("delivered", "delivered_late", "returned")


def draw_street(rng: Random) -> list[Box]:
    boxes = []
    for lane in STREET:
        places = int(RANGE_M / lane.spacing)
        shift = rng.uniform(-0.4, 0.4) * lane.spacing
        for place in range(-places, places + 1):
            x = place * lane.spacing + shift + rng.uniform(-0.3, 0.3)
            if rng.random() >= lane.occupancy or math.hypot(x, lane.y) < 2:
                continue
            label = rng.choice(lane.labels)
            size = tuple(extent * rng.uniform(0.93, 1.07) for extent in BOX_SIZES_M[label])
            yaw = lane.heading + rng.gauss(0, 0.5 if label == "pedestrian" else 0.03)
            boxes.append(Box(label, x, lane.y + rng.uniform(-0.15, 0.15), size, yaw))
    return boxes


def mark_boxes(rng: Random, street: list[Box], difficulty: float, jitter: float) -> list[Json]:
    """`jitter` is the error of a box's position and size, as a share of its size."""
    spread = jitter * difficulty
    marked = []
    for box in street:
        if rng.random() < 0.03 * difficulty:
            continue
        label = MISTAKEN_FOR[box.label] if rng.random() < 0.025 * difficulty else box.label
        center = (box.x, box.y, box.size[2] / 2 - SENSOR_HEIGHT_M)
        yaw = box.yaw + rng.gauss(0, spread)
        coordinates = {
            "center": [
                round(rng.gauss(position, spread * extent), 4)
                for position, extent in zip(center, box.size, strict=True)
            ],
            "size": [round(extent * rng.lognormvariate(0, spread), 4) for extent in box.size],
            "rotation": [0, 0, round(math.sin(yaw / 2), 9), round(math.cos(yaw / 2), 9)],
        }
        marked.append(
            {
                "type": "cuboid_3d",
                "label": label,
                "color": BOX_COLOURS[label],
                "coordinates": coordinates,
            }
        )
    rng.shuffle(marked)
    return marked


def draw_sounds(rng: Random) -> list[Sound]:
    sounds = []
    end = 0.0
    for label in rng.choices(list(SOUND_SECONDS), k=rng.randint(6, 10)):
        start = end + rng.uniform(1.5, 5)
        end = start + SOUND_SECONDS[label] * rng.uniform(0.7, 1.4)
        sounds.append(Sound(label, start, end))
    return sounds


def mark_sounds(
    rng: Random, sounds: list[Sound], difficulty: float, overlooked: tuple[str, ...]
) -> Json:
    """Most sounds with an `overlooked` label go unmarked."""
    segments: list[Json] = []
    for sound in sounds:
        if rng.random() < (0.85 if sound.label in overlooked else 0.03 * difficulty):
            continue
        guessed = rng.random() < 0.03 * difficulty
        spread = 0.04 * difficulty * (sound.end - sound.start)
        segments.append(
            {
                "id": f"segment_{len(segments) + 1}",
                "start_time": round(max(0.0, rng.gauss(sound.start, spread)), 2),
                "end_time": round(rng.gauss(sound.end, spread), 2),
                "label": rng.choice(list(SOUND_SECONDS)) if guessed else sound.label,
                "annotations": {},
            }
        )
    return {"segments": segments}


def draw_verdicts(rng: Random) -> list[str]:
    return rng.choices(VERDICTS, VERDICT_SHARES, k=rng.randint(8, 15))


def draw_steps(rng: Random, count: int) -> list[Json]:
    actions = ["load the parcel", *rng.choices(ACTIONS, k=count - 2), "report to the depot"]
    return [{"action": action} for action in actions]


def other_than(rng: Random, label: str, labels: tuple[str, ...]) -> str:
    return rng.choice([other for other in labels if other != label])


def mark_steps(rng: Random, verdicts: list[str], slip: float, borderline_slip: float) -> Json:
    """A step gets a wrong verdict at the rate `slip`; a partly correct one at `borderline_slip`."""
    steps = []
    for index, verdict in enumerate(verdicts):
        if rng.random() < (borderline_slip if verdict == "partially_correct" else slip):
            verdict = other_than(rng, verdict, VERDICTS)
        step: Json = {"step_index": index, "correctness": verdict}
        if verdict == "incorrect":
            step |= {
                "error_type": rng.choice(ERROR_TYPES),
                "error_subtype": "",
                "severity": "major",
            }
        steps.append(step)
    return {"steps": steps, "score": None, "score_complete": True}
