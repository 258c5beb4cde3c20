"""`platmag lithosphere`: a map of the crust's field."""
