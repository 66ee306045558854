"""The tour's demonstrations, live or recorded."""
