"""Select rows and features, calibrate, and write a release; also the simulator."""
