"""What `tomviz bench` measures, each beside its baseline and with the answers checked.

A wheel installs this folder as `tomviz.speed`, which is why its own imports are relative.
"""
