"""The only code that knows a transformer's insides."""
