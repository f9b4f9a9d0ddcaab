-- One row per schema and step position: how well people agree at that point of a trace.
--   n_items: Traces in which two or more people labelled this step.
--   percent_agreement: Agreeing label pairs over all label pairs, from 0 to 1.
with votes as (
    select
        round,
        version,
        schema,
        item,
        step,
        label,
        count(*) as n
    from main.step_labels
    where step is not null and not is_machine
    group by all
),

units as (
    select
        round,
        version,
        schema,
        item,
        step,
        sum(n) * (sum(n) - 1) // 2 as n_pairs,
        sum(n * (n - 1)) // 2 as n_agreeing
    from votes
    group by all
)

select
    round,
    version,
    schema,
    step,
    count(*) as n_items,
    sum(n_pairs)::bigint as n_pairs,
    sum(n_agreeing) / sum(n_pairs) as percent_agreement
from units
where n_pairs > 0
group by all
