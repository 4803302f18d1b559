"""What model and CRS calls share: the limiter, the retry policy and the HTTP transport."""
