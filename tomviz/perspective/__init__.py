"""The perspective study of Aoki and Kawahara: rewrite, project, intervene, count."""
