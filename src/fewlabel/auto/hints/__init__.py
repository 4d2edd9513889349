"""What speaks for a class without any label: its name, and columns of guesses."""
