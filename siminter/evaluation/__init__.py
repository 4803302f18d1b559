"""Metrics and statistics: pure functions of stored records."""
