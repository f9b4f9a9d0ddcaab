-- One row per schema and item: answers against the quota.
--   n_annotators: People with a usable answer.
--   n_required: The item's quota.
--   n_unanswered: People who were assigned the item and have not answered this schema.
--   is_touched: False if no person answered anything on the item.
select
    round,
    version,
    schema,
    item,
    n_annotators,
    n_required,
    n_unanswered,
    is_touched
from iaa_latest.coverage
