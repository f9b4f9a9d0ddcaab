-- One row per schema, raters and metric.
create table if not exists iaa_data.figures (
    round varchar not null,
    from_version integer not null,
    to_version integer,
    schema varchar not null,
    raters varchar not null,
    metric varchar not null,
    value double,
    ci_low double,
    ci_high double,
    n_items bigint,
    n_pairs bigint,
    n_units bigint,
    n_empty_pairs bigint,
    note varchar
);
