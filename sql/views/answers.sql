-- One row per schema, item and annotator. An answer that is missing has no row.
--   status: answered, empty (nothing here) or rejected (see rejects).
select
    round,
    version,
    schema,
    item,
    annotator,
    is_machine,
    status
from iaa_latest.answers
