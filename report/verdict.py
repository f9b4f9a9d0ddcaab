"""The top of a report: alerts, each schema's figure, and what a surprising figure means."""

from collections.abc import Iterator

from iaaflow.model.tables import ENOUGH_ITEMS
from iaaflow.model.wording import counted, quoted
from iaaflow.report.published import Published, Row, grouped
from iaaflow.report.text import figure, percent

# The conventional grades for alpha. Mean agreement has no such scale.
TENTATIVE, RELIABLE = 0.667, 0.8
# Two figures this far apart look like a contradiction, and so are explained.
_NOTICEABLE, _STRIKING = 0.1, 0.25


def verdict(published: Published) -> Row:
    shifts = published.rows("from @shifts where is_current")
    by_schema = grouped(shifts)
    cards: list[Row] = [
        schema
        | {
            "shifts": {(row["scope"], row["metric"]): row for row in by_schema[schema["schema"]]},
            "grade": None if schema["is_set"] else _grade(schema["headline"]),
            "remarks": list(_remarks(published, schema)),
        }
        for schema in published.schemas
    ]
    between_rounds = [row for row in shifts if row["scope"] == "round"]
    return {
        "alerts": _alerts(published),
        "cards": cards,
        "baseline": next(iter(between_rounds), None),
        "is_compared": any(row["change"] is not None for row in between_rounds),
        "has_overlap": bool(published.detailed),
        "has_few_items": _has_few_items(published),
        "unreliable": [c["schema"] for c in cards if c["grade"] and c["grade"]["is_low"]],
        "machines": published.rows(
            """select schema, raters, metric, value, ci_low, ci_high, n_items, n_pairs, note,
                max(value) filter (where metric = 'disagreement_rate')
                    over (partition by schema, raters) as disagreement_rate
            from @agreement where raters != 'human'
            qualify metric in ('mean_agreement', 'alpha_nominal')
            order by raters, metric, schema"""
        ),
    }


def _has_few_items(published: Published) -> bool:
    return all(schema["headline"]["n_items"] < ENOUGH_ITEMS for schema in published.schemas)


def _alerts(published: Published) -> list[Row]:
    """Most severe first. What several schemas say in the same words is said once."""
    alerts = published.rows(
        """select severity, cause, message, list(distinct schema order by schema) as schemas
        from @alerts where is_current group by severity, cause, message
        order by severity != 'alert', severity = 'info', cause = 'coverage', schemas, message"""
    )
    for alert in alerts:
        # A message ends with what to do, if there is anything to do.
        finding, stop, advice = alert["message"].rpartition(". ")
        is_advice = stop and alert["severity"] != "info"
        alert["finding"], alert["advice"] = (
            (f"{finding}.", advice) if is_advice else (alert["message"], "")
        )
    # Short coverage tends to hit every schema, and would bury the alerts that matter more.
    short = [alert for alert in alerts if alert["cause"] == "coverage"]
    for alert in alerts:
        alert["others"] = [name for a in short[1:] for name in a["schemas"] if alert is short[0]]
    return [alert for alert in alerts if alert["cause"] != "coverage" or alert is short[0]]


def _grade(alpha: Row) -> Row | None:
    """Goes by the whole interval, so that a few lucky items do not earn a good grade."""
    if alpha["value"] is None:
        return None
    low, high = alpha["ci_low"], alpha["ci_high"]
    if high < TENTATIVE:
        words = "Too low to rely on"
    elif low >= RELIABLE:
        words = "Reliable"
    elif low >= TENTATIVE:
        words = "Tentative or better" if high >= RELIABLE else "Tentative"
    elif high < RELIABLE:
        words = "Tentative at best"
    else:
        words = "Too uncertain to grade"
    return {"words": words, "is_low": high < TENTATIVE}


def _remarks(published: Published, schema: Row) -> Iterator[str]:
    headline = schema["headline"]
    if headline["value"] is None:
        return
    values = {metric: row["value"] for metric, row in schema["figures"].items()}
    if schema["is_set"]:
        yield from _on_sets(values, headline)
    else:
        yield from _on_labels(values, published.labels[schema["schema"]])
    first_error = f"{schema['schema']}.first_error"
    if any(other["schema"] == first_error for other in published.schemas):
        yield (
            "One click fills in every step here, which flatters the figure; "
            f"{quoted(first_error)} says whether people chose the same step."
        )
    # Where that is so of every schema, the page's headline says it.
    if headline["n_items"] < ENOUGH_ITEMS and not _has_few_items(published):
        yield f"This rests on only {counted(headline['n_items'], 'item')}: go by the interval."


def _on_sets(values: Row, headline: Row) -> Iterator[str]:
    agreement, nonempty = values["mean_agreement"], values["mean_agreement_nonempty"]
    if nonempty is None:
        yield "Every answer is empty, and two empty answers score 1."
        return
    if agreement - nonempty >= _NOTICEABLE / 2:
        yield (
            f"In {headline['n_empty_pairs']:,} of {counted(headline['n_pairs'], 'pair')} both "
            f"people marked nothing, which scores 1. Without those it is {figure(nonempty)}."
        )
    if values["detection_f1"] >= 1 - 2 * _NOTICEABLE and values["mean_matched_iou"] < 1 - _STRIKING:
        yield (
            f"People mostly find the same things (detection F1 {figure(values['detection_f1'])}). "
            "The score is lower because a match earns only its overlap, on average "
            f"{figure(values['mean_matched_iou'])}."
        )
    elif values["mean_object_count_diff"] < _NOTICEABLE and agreement < 0.5:
        yield "The counts agree and the score is low: people mark as many things, but not alike."


def _on_labels(values: Row, labels: list[Row]) -> Iterator[str]:
    alpha, kappa, raw = values["alpha_nominal"], values["cohen_kappa"], values["percent_agreement"]
    commonest = min(labels, key=lambda label: label["place"])
    if raw - alpha >= _STRIKING:
        chance = percent(sum(label["share"] ** 2 for label in labels))
        why = (
            f"one label dominates: {quoted(commonest['label'], 40)} is "
            f"{percent(commonest['share'])} of all labels, so "
            if commonest["share"] >= 2 / 3
            else ""
        )
        yield (
            f"Alpha is far below the {percent(raw)} of labels that agree because {why}"
            f"guessing alone would agree about {chance} of the time."
        )
    if alpha <= -_NOTICEABLE:
        yield "Below 0, people agree less than guessing would: look for a label read in reverse."
    if kappa is not None and abs(kappa - alpha) >= _NOTICEABLE:
        yield (
            "Kappa differs from alpha because it takes each pair of people by itself and counts "
            "them equally, however little they share. Go by alpha."
        )
