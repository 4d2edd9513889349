"""Defaults that the library and the command line share. Importing this loads nothing."""

TEXT_MODEL = "Xenova/all-MiniLM-L6-v2"
