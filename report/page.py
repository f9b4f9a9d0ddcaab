"""Fills the templates."""

from html import escape

from iaaflow.sql.store import Store


def render_report(store: Store, round_name: str, version: int) -> str:
    alerts = store.view("alerts", round_name, version).filter("is_current")
    return _page(f"{round_name}, version {version}", alerts["message"].to_list())


def render_index(store: Store) -> str:
    return _page("Rounds", list(store.latest_versions()))


def _page(title: str, lines: list[str]) -> str:
    body = "".join(f"<p>{escape(line)}</p>" for line in lines)
    return f"<!doctype html><meta charset=utf-8><title>{escape(title)}</title>{body}"
