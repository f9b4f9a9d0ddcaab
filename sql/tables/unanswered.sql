-- One row per schema, item and person who was assigned it and has not answered.
create table if not exists iaa_data.unanswered (
    round varchar not null,
    from_version integer not null,
    to_version integer,
    schema varchar not null,
    item varchar not null,
    annotator varchar not null
);
