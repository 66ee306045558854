"""The ways in which a story can name its protagonist, as a regular expression."""

import re
from collections.abc import Iterator

from tomviz.belief.rewrite.rules import lexicon, people

TITLE = r"(?:Mr|Mrs|Ms|Mx|Dr|Prof)"
_HONORIFIC = rf"(?:{TITLE}\.?|Miss|Doctor|Professor|Captain|Chef|Nurse|Officer|Sir|Coach)"
_OWNER = rf"(?:[Tt]he \w+|(?:{TITLE}\. )?[A-Z]\w+(?: [A-Z]\w+)?)(?:['’]s|(?<=s)['’])"
_DETERMINER = r"\b(?:[Tt]he|[Aa]n?|[Hh]is|[Hh]er|[Tt]heir)"
# Shorter names that differ by a letter are usually two people: Dan and Don.
_SHORTEST_CORRECTABLE = 5
_MOST_PARTS = 8


def name_pattern(protagonist: str, setup: str, rest: str) -> tuple[str, list[str]]:
    """The pattern, and a sentence on each guess that went into it."""
    name = " ".join(protagonist.split())
    if not name:
        return "(?!)", []
    is_role = name.split()[-1].islower()
    patterns = [_role(name, setup)] if is_role else [_name(name, setup), *_label(name, setup)]
    doubts = [] if is_role else list(_shared_parts(name, f"{setup} {rest}"))
    if typo := _misspelling(name, setup, rest):
        patterns.append(typo)
        doubts.append(f"“{typo}” was taken to be a misspelling of “{name}”.")
    return "|".join(patterns), doubts


def description_in(noticed: str, before: str) -> str | None:
    """Words such as "The old man" that open the percept, and were used of nobody before."""
    found = re.match(r"The (?:(?:old|young|little) )?(\w+)", noticed)
    is_new = found and not re.search(rf"\b{found[1]}\b", before)
    return found[0] if found and is_new and found[1] in people.GENERIC else None


def _misspelling(protagonist: str, setup: str, rest: str) -> str | None:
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


def _role(role: str, setup: str) -> str:
    """The role's last word, with its article or owner, and any words that it was introduced by."""
    *given, head = re.sub(r"^(?:the|an?) ", "", role, flags=re.IGNORECASE).split()
    spelt = r"\s+".join(map(_spelt, [*given, head]))
    starts = rf"(?:({_OWNER})|{_DETERMINER})\s+((?:(?!the |an? )[\w-]+,? ){{0,3}}?)"
    mentions = re.finditer(rf"{starts}{spelt}\b", setup)
    first = next((one for one in mentions if all(map(_modifies, one[2].split()))), None)
    if not first:
        return rf"(?:{_DETERMINER}\s+)?(?i:{spelt})"
    owner = _spelt(first[1]) if first[1] else "(?!)"
    modifiers = "|".join(map(_spelt, [*first[2].split(), *given])) or "(?!)"
    return rf"(?:{owner}|{_DETERMINER})\s+(?:(?:{modifiers})\s+)*{_spelt(head)}"


def _modifies(word: str) -> bool:
    word = word.rstrip(",").lower()
    return lexicon.is_content(word) and not lexicon.is_singular_verb(word) and word != "other"


def _name(name: str, setup: str) -> str:
    """In full or in part, with or without its title. A part isn't the start of another name."""
    full = _as_introduced(name, setup)
    title = re.match(rf"{_HONORIFIC} ", full)
    whole = full[title.end() if title else 0 :]
    parts = whole.split(maxsplit=_MOST_PARTS - 1)
    runs = [
        r"\s+".join(map(_spelt, parts[start : start + size]))
        + r"(?! [A-Z][a-z])" * (size < len(parts))
        for size in range(len(parts), 0, -1)
        for start in range(len(parts) - size + 1)
        if not parts[start].islower()
    ]
    joined = [re.escape("".join(parts).capitalize())] * (len(parts) == 2)  # Xiao Li, or Xiaoli
    # Only the protagonist's own title: Mrs. Chen is not Mr. Chen.
    prefix = rf"(?:{title[0].rstrip('. ')}\.?\s+)?" if title else ""
    return rf"{prefix}(?:{'|'.join(runs + joined) or re.escape(name)})"


def _label(name: str, setup: str) -> Iterator[str]:
    """After "Ana is a young cook", or "Cook Ana", she is "the cook", unless there is another."""
    title = name.split()[0].lower().replace("dr.", "doctor")
    if (
        " " in name
        and people.is_person(title)
        and not re.search(rf"\b(?:an?|another) {re.escape(title)}", setup)
    ):
        yield rf"\b[Tt]he {re.escape(title)}"
    label = r"an? ((?:[a-z-]+ ){0,2}?)([a-z]+)(?=[.,]| (?:who|in|at|with)\b)"
    found = re.search(rf"{_spelt(name)}(?: is| was|,) {label}", setup)
    if (
        found
        and people.is_person(found[2])
        and len(re.findall(rf"\b(?:an?|another) (?:\w+ )?{found[2]}", setup)) < 2
    ):
        yield rf"\b[Tt]he (?:{re.escape(found[1])})?{found[2]}"


def _shared_parts(name: str, text: str) -> Iterator[str]:
    for part in map(re.escape, name.split()[:_MOST_PARTS] if " " in name else ()):
        others = text.replace(name, "")
        is_shared = re.search(rf"\b{part} [A-Z][a-z]|[a-z,] [A-Z]\w+ {part}\b", others)
        if is_shared and re.search(rf"(?:^|[.,!?] |\b[a-z]+ ){part}\b(?! [A-Z])", others):
            yield f"“{part}” alone was taken to be “{name}”, though someone shares that name."


def _as_introduced(name: str, setup: str) -> str:
    """The name with any title and surname that its first mention adds."""
    mention = re.search(rf"((?:{_HONORIFIC} )?\b{re.escape(name)}\b)( \w[\w-]+)?", setup)
    if not mention:
        return name
    has_surname = mention[2] and mention[2][1].isupper()
    return mention[0] if has_surname else mention[1]


def _spelt(words: str) -> str:
    """With either apostrophe, and a "the" in either case."""
    return re.sub("^[Tt]he\\b", "[Tt]he", re.sub("['’]", "['’]", re.escape(words)))
