-- One row per schema, including those that were not scored.
--   annotation_type: Potato's name for the widget, or table.
--   is_simple: True for a plain question about the item, such as a radio button.
--   scoring: The settings and the version of the method behind its figures, as JSON.
--   not_scored: Why the schema has no figures. NULL if it has.
select
    round,
    version,
    schema,
    kind,
    annotation_type,
    is_simple,
    scoring,
    not_scored
from iaa_latest.schemas
