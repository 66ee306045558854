"""The older spelling of the steering methods' names."""

from enum import StrEnum


class Entrant(StrEnum):
    LATENTQA = "latentqa"
    DIALS = "dials"
    PROMPTED = "prompted"
    RANDOM = "random"
    PLAIN = "plain"
