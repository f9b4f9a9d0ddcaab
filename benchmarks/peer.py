"""Print Potato's /admin/iaa figures for a study folder, as JSON.

    PEER_VENV/bin/python benchmarks/peer.py DIR

Potato is GPL, so this runs in an environment and a process of its own. It calls the report
without the web server, which spares Potato the server's start-up time.
"""

import argparse
import json
import sys
from contextlib import redirect_stdout
from pathlib import Path
from types import SimpleNamespace

import yaml
from potato.item_state_management import init_item_state_manager
from potato.server_utils.iaa.dispatcher import compute_overlap_iaa
from potato.user_state_management import InMemoryUserState


def report(study: Path) -> dict:
    config = yaml.safe_load((study / "config.yaml").read_text())
    # Potato drops the items that are below their quota.
    config["num_annotators_per_item"] = 2

    items = init_item_state_manager(config)
    id_key = config["item_properties"]["id_key"]
    for name in config["data_files"]:
        with (study / name).open() as lines:
            for item in map(json.loads, lines):
                items.add_item(str(item[id_key]), item)

    states = {}
    for path in sorted((study / config["output_annotation_dir"]).glob("*/user_state.json")):
        user = path.parent.name
        states[user] = InMemoryUserState.load(str(path.parent))
        for item_id in states[user].get_labeled_instance_ids():
            items.register_annotator(item_id, user)

    return compute_overlap_iaa(items, SimpleNamespace(get_user_state=states.get), config)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("study", type=Path, help="a Potato folder with JSON Lines data files")
    study = parser.parse_args().study
    # Keep stdout for the JSON alone.
    with redirect_stdout(sys.stderr):
        schemas = report(study)["schemas"]
    print(json.dumps({"schemas": schemas}, indent=2))


if __name__ == "__main__":
    main()
