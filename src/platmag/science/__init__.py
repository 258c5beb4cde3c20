"""Science from a product: comparisons, maps of the lithosphere, and field models."""
