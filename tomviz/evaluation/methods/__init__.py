"""The ways of answering a task. Each adds itself to `METHODS`.

They import whatever needs scikit-learn only when they run, so that listing them stays quick.
"""
