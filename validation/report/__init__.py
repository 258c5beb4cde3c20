"""The gate's verdict for people and for CI: the page, and JUnit XML."""
