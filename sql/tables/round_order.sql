-- One row per round: its place in the study.
create table if not exists iaa_data.round_order (
    round varchar not null,
    position integer not null
);
