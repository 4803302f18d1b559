"""Readers, downloads and statistical profiles."""
