"""The rule-based rewrite, measured and fitted on stories whose right rewrite is marked."""
