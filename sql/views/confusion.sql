-- One row per schema, raters, label and what the other annotator did. Each pair counts from both
-- sides.
--   label: What one annotator gave. NULL for objects that have no label.
--   other_label: What the other gave. NULL where the object was not matched.
--   outcome: match, label_conflict, near_miss or missed.
--   n: How often.
--   iou_sum: The total IoU of those matches. Objects and segments only.
with sides as (
    select
        round,
        version,
        schema,
        raters,
        unnest([label_a, label_b]) as label,
        unnest([label_b, label_a]) as other_label,
        unnest([object_a, object_b]) is not null as is_present,
        outcome,
        1 as n,
        iou
    from iaa_latest.matches

    union all

    select
        round,
        version,
        schema,
        raters,
        unnest([label_a, label_b]) as label,
        unnest([label_b, label_a]) as other_label,
        true as is_present,
        case when label_a = label_b then 'match' else 'label_conflict' end as outcome,
        n_pairs as n,
        null as iou
    from iaa_latest.label_parts
)

select
    round,
    version,
    schema,
    raters,
    label,
    other_label,
    outcome,
    sum(n)::bigint as n,
    sum(iou) as iou_sum
from sides
where is_present
group by all
