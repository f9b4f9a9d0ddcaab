-- One row per version of each round.
--   created_at: When the version was published, in UTC.
--   input_digest: SHA-256 of its answers, assignments and settings. Order and format do not
--     affect it.
--   settings: The settings behind its figures, as JSON.
--   is_latest: True for the round's newest version.
--   position: The round's place in the study, from 1.
--   sources: The files and folders that were read.
--   notes: What the run said about its input, such as merged labels.
--   iaaflow_version: The release that published it.
select
    versions.round,
    versions.version,
    versions.created_at,
    versions.input_digest,
    versions.settings,
    versions.version = max(versions.version) over (partition by versions.round) as is_latest,
    round_order.position,
    versions.sources,
    versions.notes,
    versions.iaaflow_version
from iaa_data.versions as versions
inner join iaa_data.round_order as round_order using (round)
order by round_order.position, versions.version
