"""The ways in which a story can spell its protagonist's name."""

import re

from tomviz.perspective.rules import lexicon

TITLE = r"(?:Mr|Mrs|Ms|Mx|Dr|Prof)"
_HONORIFIC = rf"(?:{TITLE}\.?|Miss|Doctor|Professor|Captain|Chef|Nurse|Officer|Sir|Coach)"
# Shorter names that differ by a letter are usually two people: Dan and Don.
_SHORTEST_CORRECTABLE = 5


def misspelling(protagonist: str, setup: str, rest: str) -> str | None:
    """A word that opens one sentence of the set-up, one letter off the name, and never recurs."""
    if len(protagonist) < _SHORTEST_CORRECTABLE:
        return None
    for word in re.findall(r"[.!?]\s+(\w+)", setup):
        if len(word) != len(protagonist) or word[0] != protagonist[0]:
            continue
        differences = sum(a != b for a, b in zip(word, protagonist, strict=True))
        is_unique = f"{setup} {rest}".count(word) == 1
        if differences == 1 and is_unique and not lexicon.is_known(word.lower()):
            return word
    return None


def name_pattern(protagonist: str, setup: str) -> str:
    """A regular expression for the name in full or in part, with or without its title."""
    name = " ".join(protagonist.split())
    if not name:
        return "(?!)"
    if name.lower().startswith("the ") or name.islower():
        return f"(?i:{re.escape(name[0])}){re.escape(name[1:])}"
    full = _as_introduced(name, setup)
    title = re.match(rf"{_HONORIFIC} ", full)
    parts = full[title.end() if title else 0 :].split()
    runs = [
        r"\s+".join(re.sub("['’]", "['’]", re.escape(part)) for part in parts[start : start + size])
        for size in range(len(parts), 0, -1)
        for start in range(len(parts) - size + 1)
        if not parts[start].islower()
    ]
    # Only the protagonist's own title: Mrs. Chen is not Mr. Chen.
    prefix = rf"(?:{title[0].rstrip('. ')}\.?\s+)?" if title else ""
    return rf"{prefix}(?:{'|'.join(runs) or re.escape(name)})"


def _as_introduced(name: str, setup: str) -> str:
    """The name with any title and surname that its first mention adds."""
    mention = re.search(rf"((?:{_HONORIFIC} )?\b{re.escape(name)}\b)( \w[\w-]+)?", setup)
    if not mention:
        return name
    has_surname = mention[2] and mention[2][1].isupper()
    return mention[0] if has_surname else mention[1]
