"""The only code that knows a transformer's insides, and the worker that runs it."""
