-- One row per schema and expectation.
create table if not exists iaa_data.checks (
    round varchar not null,
    from_version integer not null,
    to_version integer,
    schema varchar not null,
    suite varchar not null,
    name varchar not null,
    expectation varchar not null,
    is_gate boolean not null,
    success boolean not null,
    n_checked bigint not null,
    n_failed bigint not null,
    detail varchar
);
