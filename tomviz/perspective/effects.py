"""The earlier spelling of effects' names."""

from enum import StrEnum


class Effect(StrEnum):
    NET = "net"
    TRUE_BELIEF = "true_belief"
    FALSE_BELIEF = "false_belief"
    RANDOM = "random"
    PROJECTION_FREE = "projection_free"
    SHUFFLED = "shuffled"
