"""Which rows are labeled and with what, and how common each class is."""
