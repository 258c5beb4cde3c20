"""The one reader of CDF files: for inputs, the gate and the studies."""
