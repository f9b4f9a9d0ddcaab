-- One row per schema, raters and label: what the other annotator did when one used it.
--   n_uses: Times it was given, once for each other annotator on the same item or unit.
--   n_agreed: Times the other gave the same label (to a matching object).
--   n_confused: Times the other gave a different label.
--   n_near_missed: Times the other had an object close by that did not match.
--   n_missed: Times the other had no such object.
--   agreement: n_agreed / n_uses. Not corrected for chance.
--   mean_matched_iou: Over its matches. Objects and segments only.
select
    round,
    version,
    schema,
    raters,
    label,
    sum(n)::bigint as n_uses,
    sum((outcome = 'match')::int * n)::bigint as n_agreed,
    sum((outcome = 'label_conflict')::int * n)::bigint as n_confused,
    sum((outcome = 'near_miss')::int * n)::bigint as n_near_missed,
    sum((outcome = 'missed')::int * n)::bigint as n_missed,
    sum((outcome = 'match')::int * n) / sum(n) as agreement,
    sum(iou_sum) / sum(n) filter (where iou_sum is not null) as mean_matched_iou
from main.confusion
group by all
