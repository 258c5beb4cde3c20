"""`platmag compare`: two calibrations of one satellite."""
