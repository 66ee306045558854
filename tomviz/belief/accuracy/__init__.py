"""A model's unedited answers, item by item."""
