-- One row per answer and step. A categorical question has no step.
create table if not exists iaa_data.labels (
    round varchar not null,
    from_version integer not null,
    to_version integer,
    schema varchar not null,
    item varchar not null,
    annotator varchar not null,
    step bigint,
    label varchar not null
);
