"""The roles, one to a file. `prompts/` holds their templates."""
