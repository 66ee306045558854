"""The Results page. Each of its parts has a `show`."""
