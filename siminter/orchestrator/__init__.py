"""From a study file to finished conversations: plan, actors, scenes and the sweep."""
