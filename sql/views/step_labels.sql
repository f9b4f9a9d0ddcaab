-- One row per label given to a step, or to an item of a categorical question.
--   step: The step's index in its trace. NULL for a categorical question.
select
    labels.round,
    labels.version,
    labels.schema,
    labels.item,
    labels.annotator,
    answers.is_machine,
    labels.step,
    labels.label
from iaa_latest.labels as labels
inner join iaa_latest.answers as answers using (round, version, schema, item, annotator)
