-- One row per schema, item and pair of annotators.
--   agreement: From 0 to 1: the pair's score, or the share of their labels that agree.
--   count_a: The first annotator's objects; for labels, the units that both labelled.
--   count_b: The second annotator's objects; for labels, the same as count_a.
--   n_matches: Matched objects; for labels, the units on which they agree.
select
    round,
    version,
    schema,
    item,
    annotator_a,
    annotator_b,
    raters,
    agreement,
    count_a,
    count_b,
    n_matches,
    loss_placement,
    loss_label,
    loss_missed
from iaa_latest.set_parts

union all

select
    round,
    version,
    schema,
    item,
    annotator_a,
    annotator_b,
    raters,
    sum((label_a = label_b)::int * n_pairs) / sum(n_pairs) as agreement,
    sum(n_pairs)::bigint as count_a,
    sum(n_pairs)::bigint as count_b,
    sum((label_a = label_b)::int * n_pairs)::bigint as n_matches,
    null as loss_placement,
    null as loss_label,
    null as loss_missed
from iaa_latest.label_parts
group by all
