"""One robust least-squares solver: weighted observations, blocks of columns, and a rule to keep one."""
