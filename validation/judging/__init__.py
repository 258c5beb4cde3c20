"""What a check is, and how its statistics are held to limits."""
