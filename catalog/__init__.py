"""The archive of published releases, and its Intake catalog."""
