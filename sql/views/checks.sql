-- One row per schema and Great Expectations expectation.
--   suite: records or coverage.
--   name: What is expected, such as quota_met.
--   expectation: The type of expectation that tests it.
--   is_gate: True if a failure stops the version from being published.
--   success: Whether it held.
--   n_checked: Rows that it was tested on.
--   n_failed: Rows for which it did not hold.
--   detail: What failed, with examples.
select
    round,
    version,
    schema,
    suite,
    name,
    expectation,
    is_gate,
    success,
    n_checked,
    n_failed,
    detail
from iaa_latest.checks
