"""Users' files and downloaded datasets, as text, tables and records."""
