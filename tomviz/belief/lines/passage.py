"""A passage as the sentences after which the model is asked, and where it first says something."""

import re
from dataclasses import dataclass

from tomviz.belief.stories.passages import passage_of, sentences_of
from tomviz.errors import TomvizError

EXAMPLE = (
    "Maya and Leo are in the kitchen. Maya puts the last cookie in the jar. She goes outside to "
    "play. Leo moves the cookie to the drawer. Maya comes back in. Leo tells Maya that the cookie "
    "is in the drawer."
)
MAX_CHARACTERS, MAX_SENTENCES = 3_000, 30

_LONG = 25  # words, past which a sentence is taken a clause at a time
_AFTER_STOP = re.compile(r"(?<=[a-z]{2}[.!?]) (?=[a-z])")  # of text that has no capitals
_BETWEEN_CLAUSES = re.compile(
    r"(?<=;) |(?<=,) (?=(?:and|but|so|then) )|(?<!\band) (?=(?:and )?then )"
)


@dataclass(frozen=True)
class Passage:
    sentences: tuple[str, ...]

    @classmethod
    def of(cls, text: str) -> "Passage":
        """Its sentences may be numbered, or on lines of their own with no full stops."""
        if len(text) > MAX_CHARACTERS:
            raise TomvizError(f"A passage may have {MAX_CHARACTERS:,} characters. Shorten it.")
        if not (whole := passage_of([text] if "." in text else text.splitlines())):
            raise TomvizError("The passage is empty. Write a few sentences.")
        found = [own for one in sentences_of(whole) for own in _AFTER_STOP.split(one)]
        longest = _LONG if len(found) > 2 else 0
        parts = [
            _BETWEEN_CLAUSES.split(one) if one.count(" ") >= longest else [one] for one in found
        ]
        if len(sentences := tuple(own for one in parts for own in one)) > MAX_SENTENCES:
            raise TomvizError(f"A passage may have {MAX_SENTENCES} sentences. Shorten it.")
        return cls(sentences)

    def __len__(self) -> int:
        return len(self.sentences)

    @property
    def text(self) -> str:
        return " ".join(self.sentences)

    def up_to(self, last: int) -> str:
        """The story so far, with a full stop if it breaks off at a clause."""
        return re.sub(r"(?:[,;]|(?<=\w))$", ".", " ".join(self.sentences[: last + 1]))

    def first(self, words: str) -> int | None:
        """The first sentence that has them. Words with a capital must have it there too."""
        pattern = mention_of(words)
        return next((at for at, own in enumerate(self.sentences) if pattern.search(own)), None)


def mention_of(words: str) -> re.Pattern[str]:
    """With any article or none. Whoever says "I" is the narrator."""
    bare = re.escape(re.sub(r"^(?:the|an?|his|her|their|my) ", "", words))
    also = "|(?-i:I)" * (bare == "narrator")
    return re.compile(rf"(?<!\w)(?:{bare}{also})(?!\w)", re.IGNORECASE * (words == words.lower()))
