-- One row each time a version is compared and judged. It gets another review when `basis`, its
-- baseline version and the alert settings, changes.
create table if not exists iaa_data.reviews (
    round varchar not null,
    version integer not null,
    review integer not null,
    created_at timestamp not null,
    basis varchar not null
);
