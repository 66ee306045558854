"""Tasks, the methods that answer them, the judge of steering, and the paper's tables."""
