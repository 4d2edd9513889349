"""Which rows to ask a person about."""
