"""What several estimators share: their bases, and how they wrap another classifier."""
