-- One row per step schema and simple question: the same people's alpha on each.
--   question: The simple categorical question.
--   step_alpha: Alpha on the steps.
--   question_alpha: Alpha on the question, among the people who labelled the steps.
--   gap: step_alpha - question_alpha. An interval below 0 shows that the steps are harder.
--   n_items: Items behind question_alpha.
select
    round,
    version,
    schema,
    question,
    step_alpha,
    question_alpha,
    gap,
    ci_low,
    ci_high,
    n_items
from iaa_latest.side_by_side
