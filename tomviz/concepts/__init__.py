"""Reading and steering any concept that some contrast pairs describe."""
