"""Evaluate conversational recommenders with simulated users grounded in real people's data."""

import lazy_loader

# The public names are in __init__.pyi. Each loads on first use, so that commands start at once.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
