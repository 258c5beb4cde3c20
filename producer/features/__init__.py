"""Housekeeping as features: encoding, screening, and their values on any rows."""
