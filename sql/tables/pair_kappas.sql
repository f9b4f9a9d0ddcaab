-- One row per schema of labels and annotator pair.
create table if not exists iaa_data.pair_kappas (
    round varchar not null,
    from_version integer not null,
    to_version integer,
    schema varchar not null,
    annotator_a varchar not null,
    annotator_b varchar not null,
    cohen_kappa double
);
