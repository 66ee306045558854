"""What a noun or a name is doing in its sentence, as far as its neighbours tell."""

from tomviz.belief.rewrite.rules import lexicon, people
from tomviz.belief.rewrite.rules.lexicon import words
from tomviz.belief.rewrite.rules.roles import Role, has_possessive_ending, verb_position
from tomviz.belief.rewrite.rules.tokens import NAME, Sentence

_PLACE_MARKERS = words("in at from of near on across the a an")
_FEASTS = words("christmas easter halloween thanksgiving diwali eid")
_COPULAS = words("is was 's been being be become became becomes as")


def role_of_noun(sentence: Sentence, start: int, end: int) -> Role:
    if has_possessive_ending(sentence, end):
        return Role.DETERMINER
    opens = sentence.starts_at(phrase_start(sentence, start))
    is_subject = opens or (has_verb(sentence, end) and may_be_subject(sentence, start))
    return (
        Role.SUBJECT
        if is_subject or sentence.words(end + 1, end + 3) == [",", "who"]
        else Role.OBJECT
    )


def has_verb(sentence: Sentence, index: int) -> bool:
    verb = sentence[verb_position(sentence, index)]
    return sentence[index + 1] == "who" or lexicon.is_finite_verb(verb)


def may_be_subject(sentence: Sentence, index: int) -> bool:
    return sentence[phrase_start(sentence, index) - 1] not in lexicon.PREPOSITIONS


def phrase_start(sentence: Sentence, noun: int) -> int:
    """Its article or owner, if one stands a few plain words before it."""
    for start in range(noun - 1, max(noun - 5, -1), -1):
        word = sentence[start]
        if word == "'s":
            return phrase_start(sentence, start - 1)
        if word in lexicon.DETERMINERS:
            return start
        if not lexicon.is_content(word) or lexicon.is_singular_verb(word) or word == NAME:
            break
    return noun


def joins_protagonist(sentence: Sentence, start: int, end: int) -> bool:
    before = phrase_start(sentence, start)
    pairs = (sentence.words(before - 2, before), sentence.words(end + 1, end + 3)[::-1])
    return any(pair in ([NAME, "and"], [NAME, ","]) for pair in pairs)


def is_modifier(sentence: Sentence, index: int) -> bool:
    """As in "the guest room"."""
    following = sentence[index + 1]
    is_noun = lexicon.can_be_noun(following) and not lexicon.is_finite_verb(following)
    is_plain = is_noun and sentence.tokens[index + 1].text.islower()
    return is_plain and not (
        people.is_person(following) or lexicon.verb_lemma(following) or lexicon.is_adverb(following)
    )


def is_predicate(sentence: Sentence, index: int) -> bool:
    """Whether a noun only describes someone, as in "Ana is a cook" or "Ana, a kind woman,"."""
    start = index
    while lexicon.is_content(sentence[start - 1]) or sentence[start - 1] in (",", "and"):
        if index - (start := start - 1) > 5:
            return False
    if sentence[start - 1] not in lexicon.ARTICLES:
        return False
    link = start - 2 - (sentence[start - 2] in ("not", "also", "still"))
    follows_name = (
        link > 0
        and sentence.tokens[link - 1].text[0].isupper()
        and sentence[index + 1] in (",", "who", "in", "at")
    )
    is_aside = (
        sentence[link] == "," and follows_name and sentence[link - 1] not in lexicon.FUNCTION_WORDS
    )
    if sentence[link] == "as":
        return sentence[start - 1] != "the" and not has_verb(sentence, index)
    return (sentence[link] in _COPULAS and sentence[link - 1] != "there") or (
        is_aside and not lexicon.is_known(sentence[link - 1])
    )


def is_name(sentence: Sentence, index: int) -> bool:
    """A capitalised word that isn't a place ("in Lima") or a modifier ("Thai curry")."""
    word, following, token = sentence[index], sentence[index + 1], sentence.tokens[index]
    if token.is_quoted or not (token.is_capitalised and lexicon.is_content(word)):
        return False
    end = index
    while end + 1 < len(sentence) and sentence.tokens[end + 1].is_capitalised:
        end += 1
    acts = has_verb(sentence, end) or has_possessive_ending(sentence, end)
    if sentence.starts_at(index):
        is_first_of_two = sentence[end + 1] == "and" and not lexicon.is_known(word)
        is_singular = not (lexicon.is_plural(word) and lexicon.is_known(word))
        is_word = lexicon.is_known(word) and (
            lexicon.is_adverb(word)
            or word.endswith("ing")
            or end > index
            or sentence[end + 1] == ","
        )
        return is_first_of_two or (acts and is_singular and not is_word)
    if word.endswith("day"):
        return False
    start = index
    while start > 1 and (sentence.tokens[start - 1].is_capitalised or sentence[start - 1] == ","):
        start -= 1
    if people.is_person(sentence[start - 1]) or sentence.words(start - 2, start) == [NAME, "and"]:
        return True
    if sentence[start - 1] in _PLACE_MARKERS:
        return False
    return acts or (sentence[start - 1] not in ("to", "into") and not lexicon.is_content(following))


def is_namesake(sentence: Sentence, index: int) -> bool:
    """Whether the name is someone or something else's: "Mrs. Chen", or the verb in "Will he?"."""
    text = sentence.tokens[index].text
    if " " in text:
        return False
    if index == 0:
        return sentence.is_question and text.lower() in lexicon.MODALS
    before = sentence.tokens[index - 1].text
    if not (before.istitle() and lexicon.is_content(sentence[index - 1])):
        return False
    if sentence[index - 1].endswith("day") or sentence[index - 1] in _FEASTS:
        return False
    return index > 1 or people.is_person(sentence[0]) or not lexicon.is_known(sentence[0])
