"""What the gate reads: a release, the mission's inputs, and a science-grade satellite."""
