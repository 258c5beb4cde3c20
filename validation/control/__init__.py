"""The control: the gate's own calibration, fitted to no reading from near the poles."""
