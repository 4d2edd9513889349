"""Text and pictures to numbers: by their words, and by pretrained models."""
