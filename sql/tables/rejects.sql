-- One row per rejected record.
create table if not exists iaa_data.rejects (
    round varchar not null,
    from_version integer not null,
    to_version integer,
    schema varchar,
    item varchar,
    annotator varchar,
    source varchar not null,
    location varchar not null,
    reason varchar not null
);
