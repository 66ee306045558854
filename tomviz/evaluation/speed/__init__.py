"""What `tomviz bench` measures, each beside its yardstick and with the answers checked."""
