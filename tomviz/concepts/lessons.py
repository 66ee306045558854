"""What a vector is trained on: answers to questions, in the manner of the positive texts.

Trained on bare sentences, a vector would learn to say such sentences whatever is asked. So each is
put together with an answer, and the words that both sides share, which are its subject, teach
nothing.
"""

import re
import tomllib
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import cycle
from pathlib import Path
from typing import Any

from tomviz.concepts.activations import prompt_ids
from tomviz.concepts.pairs import Contrast
from tomviz.engine.client import Client
from tomviz.engine.protocol import Contrasted, Sequel

Piece = tuple[str, float]
"""Some words of a reply, and how much they count."""

_WORD = re.compile(r"\s*(?:[\w'’-]+|\S)")
_CLAUSE_END = re.compile(r"(?<=[,.!?;:…]) ")
_SHORTEST_SUBJECT = 4  # letters
_TURNING = 6.0  # the weight of the words at which a reply leaves the plain answer


@cache
def questions() -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_name("questions.toml").read_text("utf-8"))


def lessons(client: Client, pairs: Sequence[Contrast]) -> Iterator[Contrasted]:
    """Without end. A pair that has its own prompt is taught as it is in every other round.

    An answer has no opposite. That would teach the vector to fall silent after it, as well as to
    go on.
    """
    asked = cycle(questions()["teaching"])
    for turn in cycle(range(2)):
        for pair in pairs:
            question, answer = next(asked)
            replies = [with_answer(answer, pair.positive, pair.negative)]
            if pair.prompt and not turn:
                question, replies = pair.prompt, [[(pair.positive, 1)], [(pair.negative, 1)]]
            sequels = (_sequel(client, own) for own in replies)
            yield Contrasted(prompt_ids(client, [question])[0], *sequels)
        next(asked)  # so that a pair meets another question next time


def with_answer(answer: str, text: str, other: str) -> list[Piece]:
    """The answer in place of the text's subject, if it has other clauses, or else before it."""
    shared = {word for word in _words(other) if len(word) >= _SHORTEST_SUBJECT}
    clauses = _CLAUSE_END.split(text)
    about = [at for at, clause in enumerate(clauses) if shared & {*_words(clause)}]
    opening, closing = (clauses[: about[0]], clauses[about[-1] + 1 :]) if about else ([], [])
    stop = clauses[about[-1]][-1] if closing else "."
    if opening and opening[-1][-1] in ",;:" and not answer.split()[1].istitle():
        answer = answer[0].lower() + answer[1:]

    def pieces(own: Sequence[str]) -> list[Piece]:
        words = enumerate(_WORD.findall(f" {' '.join(own)}"))
        return [(w, float(w.strip().lower() not in shared) if at else _TURNING) for at, w in words]

    told = [(f" {answer[:-1]}", 1.0), (stop, 1.0 if stop == "." else _TURNING)]
    after = pieces(closing if opening or closing else [text])
    (first, weight), *rest = pieces(opening) + told + after
    return [(first.lstrip(), weight), *rest]


def _words(text: str) -> list[str]:
    return [own.strip().lower() for own in _WORD.findall(text)]


def _sequel(client: Client, pieces: Sequence[Piece]) -> Sequel:
    tokens = client.tokenise(words for words, _ in pieces)
    spelled = [at for at, end in enumerate(tokens.ends) if end]
    return tuple((tokens.ids[at], pieces[tokens.lines[at]][1]) for at in spelled)
