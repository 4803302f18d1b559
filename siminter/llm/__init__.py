"""One chat client over OpenAI-compatible endpoints and the embedded model."""
