"""Quantities that the checks and the report compute. They share no code with the producer."""
