"""Records, the catalog, the component registry and errors."""
