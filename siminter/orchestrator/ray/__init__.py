"""The Ray engine. The driver keeps the sweep, the store and the limits; workers hold the scenes."""
