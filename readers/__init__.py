"""Files to the canonical tables."""
