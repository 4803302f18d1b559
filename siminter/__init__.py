"""Evaluate conversational recommenders with simulated users grounded in real people's data."""
