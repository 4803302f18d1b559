"""Rankers, with no knowledge of chat transport."""
