"""Download the model and index files that a mission lacks, from their makers."""
