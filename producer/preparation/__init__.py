"""From a mission's files to rows: aligned in time, with the reference field, and held out."""
