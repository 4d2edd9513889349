"""What a run tells: its record as results, as sentences and as a report."""
