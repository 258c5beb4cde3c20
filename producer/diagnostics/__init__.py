"""Tools beside the build: `tune` and `explain`."""
