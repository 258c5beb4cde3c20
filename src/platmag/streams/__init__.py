"""Read a mission's files, and put them on the magnetometers' times."""
