"""The methods that vote, and the roster that lists them."""
