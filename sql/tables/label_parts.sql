-- One row per schema, item, annotator pair and pair of labels. `weight` is the pairs' weight in
-- Krippendorff's coincidence matrix; `unit_share` adds up to the number of units.
create table if not exists iaa_data.label_parts (
    round varchar not null,
    from_version integer not null,
    to_version integer,
    schema varchar not null,
    item varchar not null,
    annotator_a varchar not null,
    annotator_b varchar not null,
    raters varchar not null,
    label_a varchar not null,
    label_b varchar not null,
    n_pairs bigint not null,
    weight double not null,
    unit_share double not null
);
