"""A sequential Kalman filter for the geomagnetic field, in the manner of Kalmag."""
