-- One row per schema, item and person who was assigned it and has not answered.
--   annotator: Who was assigned the item.
select
    round,
    version,
    schema,
    item,
    annotator
from iaa_latest.unanswered
