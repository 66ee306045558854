"""The widgets of the pages on stories."""
