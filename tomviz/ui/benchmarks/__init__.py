"""The Benchmarks page's widgets."""
