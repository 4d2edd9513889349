"""From the members' scores to their weights, the classes' shares, and the estimated error."""
