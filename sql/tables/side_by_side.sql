-- One row per step schema and simple question.
create table if not exists iaa_data.side_by_side (
    round varchar not null,
    from_version integer not null,
    to_version integer,
    schema varchar not null,
    question varchar not null,
    step_alpha double,
    question_alpha double,
    gap double,
    ci_low double,
    ci_high double,
    n_items bigint
);
