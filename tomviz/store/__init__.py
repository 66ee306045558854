"""Results on disk: saving, finding, reporting, exporting and migrating them, and their jobs."""
