"""Does reading pay? The agent plays the same games with and without its reading."""
