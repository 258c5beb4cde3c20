"""The gate that a release must pass before it is published."""
