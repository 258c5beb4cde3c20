"""The reference field, and magnetic coordinates."""
