"""States that no telemetry records, followed on every day: the clock, steps, loads and noise."""
