"""The failures that a user can put right."""


class TomvizError(Exception):
    """A failure whose message names the cause and the next step, shown without a traceback."""
