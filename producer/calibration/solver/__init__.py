"""One robust least-squares solver: observations, blocks of columns, and a rule to keep one."""
