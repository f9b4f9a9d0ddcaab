-- One row per match, or per object left unmatched, for each pair of annotators on an item.
--   object_a: The first annotator's object, as numbered in objects. NULL if they have none here.
--   object_b: The second annotator's object.
--   iou: The match's IoU, or its similarity for points, polylines and point sets.
--   outcome: match, label_conflict (matched, labels differ), near_miss or missed.
select
    round,
    version,
    schema,
    item,
    annotator_a,
    annotator_b,
    raters,
    object_a,
    object_b,
    label_a,
    label_b,
    iou,
    outcome
from iaa_latest.matches
