"""The failure that is reported as one message rather than a traceback."""


class BenchError(Exception):
    """A benchmark cannot give a figure that means what its label says."""
