"""Stories from the built-in sets, the published datasets and users' files."""
