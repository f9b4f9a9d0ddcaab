-- One row. `views_digest` tells whether the views are those of the running release.
create table if not exists iaa_data.meta (
    format_version integer not null,
    views_digest varchar not null,
    study_id varchar not null
);
