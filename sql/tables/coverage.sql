-- One row per schema and item.
create table if not exists iaa_data.coverage (
    round varchar not null,
    from_version integer not null,
    to_version integer,
    schema varchar not null,
    item varchar not null,
    n_annotators bigint not null,
    n_required bigint not null,
    n_unanswered bigint not null,
    is_touched boolean not null
);
