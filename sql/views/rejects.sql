-- One row per record that could not be used. The rest of its answer is still scored.
--   source: The file.
--   location: The place in that file.
--   reason: Why it was rejected.
select
    round,
    version,
    schema,
    item,
    annotator,
    source,
    location,
    reason
from iaa_latest.rejects
