-- One row per round and version. Rows are never changed. `created_at` is UTC.
create table if not exists iaa_data.versions (
    round varchar not null,
    version integer not null,
    created_at timestamp not null,
    input_digest varchar not null,
    settings json not null,
    sources varchar[] not null,
    notes varchar[] not null,
    iaaflow_version varchar not null
);
