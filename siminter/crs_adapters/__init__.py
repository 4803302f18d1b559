"""Every way to put a CRS in a conversation."""
