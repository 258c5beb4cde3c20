"""What a release is: its variables, file names and manifest."""
