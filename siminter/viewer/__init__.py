"""The live web page and the terminal view."""
