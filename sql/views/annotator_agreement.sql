-- One row per schema and annotator: their load, and how well they agree with people.
--   n_answers: Items that they gave a usable answer on.
--   n_partners: People who share an item with them.
--   n_pairs: Pairs of answers, or of labels, between them and those people.
--   agreement: Over those pairs. Not corrected for chance. NULL if they overlap with nobody.
--   cohen_kappa: The mean of their kappas with each person.
with loads as (
    select
        round,
        version,
        schema,
        annotator,
        is_machine,
        count(*) filter (where status != 'rejected') as n_answers
    from iaa_latest.answers
    group by all
),

sides as (
    select
        round,
        version,
        schema,
        unnest([annotator_a, annotator_b]) as annotator,
        raters,
        n_pairs,
        agreement,
        cohen_kappa
    from main.pair_agreement
),

totals as (
    select
        round,
        version,
        schema,
        annotator,
        raters = 'human_machine' as is_machine,
        count(*) as n_partners,
        sum(n_pairs)::bigint as n_pairs,
        sum(agreement * n_pairs) / sum(n_pairs) as agreement,
        avg(cohen_kappa) as cohen_kappa
    from sides
    where raters != 'machine'
    group by all
)

select
    loads.round,
    loads.version,
    loads.schema,
    loads.annotator,
    loads.is_machine,
    loads.n_answers,
    coalesce(totals.n_partners, 0) as n_partners,
    coalesce(totals.n_pairs, 0) as n_pairs,
    totals.agreement,
    totals.cohen_kappa
from loads
left join totals using (round, version, schema, annotator, is_machine)
