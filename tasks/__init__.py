"""The stages of the job, a module each, as plain functions."""
