"""The rows of a file or of a folder of partitions, their keys and their given labels."""
