"""Tables in text files: CSV, TSV and JSON Lines."""
