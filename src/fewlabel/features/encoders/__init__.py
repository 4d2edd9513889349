"""Text to numbers: by its words, and by a pretrained model."""
