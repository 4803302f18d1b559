"""One module per verb: the Python API, which the command line wraps."""
