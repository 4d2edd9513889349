"""What people answered: the store, the sheets that feed it, and what the answers add up to."""
