"""A file for each format that a stream may have. Each gives named columns."""
