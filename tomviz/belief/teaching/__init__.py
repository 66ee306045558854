"""Teaching a model to answer questions about belief."""
