"""Both papers on one model, with one command."""
