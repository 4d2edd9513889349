"""The steps of a job, and the run folder that they share."""
