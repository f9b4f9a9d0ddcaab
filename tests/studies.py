"""Writes small generated inputs. Objects are dicts in the oracle's form."""

import json
import math
from collections import defaultdict
from pathlib import Path

import yaml

from iaaflow.model.settings import SchemaSettings, Settings
from iaaflow.tasks.ingest import Batch
from iaaflow.tasks.score import score


def box(center=(0, 0, 0), size=(1, 1, 1), yaw=0.0, label="car", rotation=None):
    rotation = rotation or (0, 0, math.sin(yaw / 2), math.cos(yaw / 2))
    return {"shape": "cuboid", "label": label, "center": center, "size": size, "rotation": rotation}


def point(center, label="post"):
    return {"shape": "point", "label": label, "center": center}


def line(*vertices, label="kerb"):
    return {"shape": "polyline", "label": label, "vertices": vertices}


def cloud(indices, label="hedge"):
    return {"shape": "point_set", "label": label, "indices": list(indices)}


def segment(start, end, label="speech", tier="main"):
    return {"shape": "segment", "label": label, "tier": tier, "start": start, "end": end}


def spatial(objects):
    def stored(thing):
        match thing["shape"]:
            case "cuboid":
                geometry = {key: thing[key] for key in ("center", "size", "rotation")}
                return {"type": "cuboid_3d", "coordinates": geometry}
            case "point":
                return {"type": "point_3d", "coordinates": thing["center"]}
            case "polyline":
                return {"type": "polyline_3d", "coordinates": thing["vertices"]}
        return {"type": "segment_3d", "indices": thing["indices"]}

    return [stored(thing) | {"label": thing["label"]} for thing in objects]


def audio(segments, unit=1):
    stored = [
        {"start_time": s["start"] * unit, "end_time": s["end"] * unit, "label": s["label"]}
        for s in segments
    ]
    return {"segments": stored}


def tiered(segments):
    tiers = dict.fromkeys(s["tier"] for s in segments)
    own = {t: audio([s for s in segments if s["tier"] == t], 1000)["segments"] for t in tiers}
    return {"annotations": own}


def grounding(*events):
    return {"events": {str(i): {"start": s, "end": e} for i, (s, e) in enumerate(events)}}


def rewards(*values, mode="per_step"):
    steps = [
        {"index": i, "reward": r, "source": "human" if r else None, "verified": bool(r)}
        for i, r in enumerate(values)
    ]
    return {"steps": steps, "mode": mode}


def _entry(name, annotation_type, value):
    if annotation_type in ("radio", "likert"):
        return [{"schema": name, "name": value}, value]
    key = "select-one" if annotation_type == "select" else name
    key = "_data" if annotation_type.endswith("_annotation") else key
    return [{"schema": name, "name": key}, value if isinstance(value, str) else json.dumps(value)]


def write_study(schemes, answers, folder="study", items=None, assigned=None, **config):
    """A Potato study.

    `schemes` is {name: type, or a scheme without its name}; `answers` is
    {item: {annotator: {name: value}}}. A value that is a string is stored as it is.
    """
    folder = Path(folder)
    folder.mkdir(parents=True, exist_ok=True)
    schemes = {n: {"annotation_type": s} if isinstance(s, str) else s for n, s in schemes.items()}
    config["annotation_schemes"] = [{"name": name} | scheme for name, scheme in schemes.items()]
    if items:
        (folder / "items.jsonl").write_text("".join(json.dumps(item) + "\n" for item in items))
        config["data_files"] = ["items.jsonl"]
    (folder / "config.yaml").write_text(yaml.safe_dump(config))

    saved = defaultdict(dict, {annotator: {} for annotator in assigned or {}})
    for item, by_annotator in answers.items():
        for annotator, values in by_annotator.items():
            entries = [_entry(n, schemes[n]["annotation_type"], v) for n, v in values.items()]
            saved[annotator][item] = entries
    for annotator, own in saved.items():
        state = {
            "user_id": annotator,
            "instance_id_ordering": [*own, *(assigned or {}).get(annotator, [])],
            "instance_id_to_label_to_value": own,
        }
        file = folder / "annotation_output" / annotator / "user_state.json"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(json.dumps(state, indent=1))
    return folder


def write_one(scheme, answers, folder="study", **options):
    """A study with the one schema `q`, from {item: {annotator: value}}."""
    named = {i: {a: {"q": v} for a, v in by.items()} for i, by in answers.items()}
    return write_study({"q": scheme}, named, folder, **options)


def write_table(header, rows, name="table.csv"):
    lines = [row if isinstance(row, str) else ",".join(map(str, row)) for row in rows]
    Path(name).write_text("\n".join([header, *lines]) + "\n", encoding="utf-8")
    return Path(name)


def scored(*sources, **own):
    """The result of scoring, with `own` as the settings of the schema `q`."""
    settings = Settings(schemas={"q": SchemaSettings(**own)} if own else {})
    (result,) = score(Batch([Path(source) for source in sources]), settings)
    return result


def metrics(*sources, schema=None, **own):
    """The people's figures for `schema`, or for the first schema."""
    schemas = scored(*sources, **own).as_json()["schemas"]
    return schemas[schema or next(iter(schemas))]["metrics"]


def pair(scheme, a, b, **own):
    """The figures for two answers on one item."""
    return metrics(write_one(scheme, {"i": {"A": a, "B": b}}), **own)
