"""People's labels, as cases on which a judge can be scored."""
