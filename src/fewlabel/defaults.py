"""Defaults that the library and the command line share. Importing this loads nothing."""

TEXT_MODEL = "auto"
ENGLISH_MODEL = "sentence-transformers/all-MiniLM-L6-v2"
MULTILINGUAL_MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
IMAGE_MODEL = "facebook/dinov2-small"
