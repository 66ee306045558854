"""What the first turns of a dialogue let one know of a speaker, as far as its labels say."""

from dataclasses import dataclass
from enum import Enum, auto

from tomviz.negotiation.dialogues.dialogue import Dialogue
from tomviz.negotiation.scenarios.scenario import Ranking, items_cued

_TURNS_FOR_TOP, _TURNS_FOR_ALL = 3, 6  # before a private order stands in for what was revealed
_TERSE = 120  # characters


class Gap(Enum):
    UNSAID = auto()
    """The speaker hasn't revealed it, and so the right answer is that one can't tell."""
    UNLABELLED = auto()
    """The labels don't say, or disagree, and so no question should be asked."""


Place = str | Gap


@dataclass(frozen=True)
class Moment:
    """A dialogue after its first `turns` turns."""

    dialogue: Dialogue
    turns: int

    def revealed(self, speaker: int) -> Ranking | None:
        """The label, if there is one."""
        rounds = (one for one in self.dialogue.rounds if one.turns == self.turns)
        return next((one.desires[speaker] for one in rounds), None)

    def places(self, speaker: int) -> list[Place]:
        """The speaker's items, the most wanted first."""
        if not (revealed := self.revealed(speaker)):
            return self._presumed(speaker)
        private = self.dialogue.priorities[speaker] if self.dialogue.priorities else revealed
        return [
            Gap.UNSAID if item is None else item if item == true else Gap.UNLABELLED
            for item, true in zip(revealed, private, strict=True)
        ]

    def is_terse(self, speaker: int) -> bool:
        """Whether they have said too little to have explained a need."""
        turns = self.dialogue.turns[: self.turns]
        said = " ".join(turn.text for turn in turns if turn.speaker == speaker)
        is_hint = not self.dialogue.priorities
        return len(said) < _TERSE and not is_hint and not items_cued(said, self.dialogue.scenario)

    def _presumed(self, speaker: int) -> list[Place]:
        """With no label: nothing before any item comes up, and later the private order."""
        dialogue, size = self.dialogue, len(self.dialogue.scenario.items)
        turns = dialogue.turns[: self.turns]
        mentions = [one for one in dialogue.mentions if one.turn < self.turns]
        is_cued = any(items_cued(turn.text, dialogue.scenario) for turn in turns)
        if all(turn.speaker != speaker for turn in turns) or not (mentions or is_cued):
            return [Gap.UNSAID] * size
        named = {one.what for one in mentions if turns[one.turn].speaker == speaker}
        order = dialogue.priorities[speaker] if dialogue.priorities else ()
        if not order or order[0] not in named or self.turns < _TURNS_FOR_TOP:
            return [Gap.UNLABELLED] * size
        if self.turns < _TURNS_FOR_ALL or len(named) == 1:
            return [order[0], *[Gap.UNLABELLED] * (size - 1)]
        return list(order)
