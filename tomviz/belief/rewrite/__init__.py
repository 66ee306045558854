"""The post-perspective-taking (PPT) rewrite: a story as its protagonist lives it."""
