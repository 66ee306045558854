"""What a noun or a name is doing in its sentence, as far as its neighbours tell."""

from tomviz.belief.lines import lexicon, people
from tomviz.belief.lines.lexicon import words
from tomviz.belief.lines.tokens import Sentence

_PLACE_MARKERS = words("in at from of near on across the a an")
_COPULAS = words("is was 's been being be become became becomes as")


def has_verb(sentence: Sentence, index: int) -> bool:
    verb = sentence[_verb_position(sentence, index)]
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
        if not lexicon.is_content(word) or lexicon.is_singular_verb(word):
            break
    return noun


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
    acts = has_verb(sentence, end) or _has_possessive_ending(sentence, end)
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
    if people.is_person(sentence[start - 1]):
        return True
    if sentence[start - 1] in _PLACE_MARKERS:
        return False
    return acts or (sentence[start - 1] not in ("to", "into") and not lexicon.is_content(following))


def _has_possessive_ending(sentence: Sentence, index: int) -> bool:
    if sentence[index + 1] == "'":
        name, mark = sentence.tokens[index : index + 2]
        return name.text.endswith("s") and not mark.space_before
    contracted = sentence[index + 2] in lexicon.ARTICLES | {"been", "not", "got", "going"}
    return sentence[index + 1] == "'s" and not (
        contracted or _is_lone_adjective(sentence, index + 2)
    )


def _verb_position(sentence: Sentence, subject: int) -> int:
    """Where a subject's verb should be: past adverbs and anything set off by commas or dashes."""
    position = sentence.after_adverbs(subject + 1)
    if sentence[position] in (",", "(", "—", "–"):
        for closer in range(position + 1, len(sentence)):
            if sentence[closer] in (",", ")", "—", "–"):
                verb = sentence.after_adverbs(closer + 1)
                if _resumes_clause(sentence, verb):
                    return verb
    return position


def _resumes_clause(sentence: Sentence, verb: int) -> bool:
    # In "Ana, a cook, trained in Rome, wants", the participle is still part of the aside.
    word = sentence[verb]
    if lexicon.is_past_verb(word):
        return not any(
            sentence[later] == "," and lexicon.is_singular_verb(sentence[later + 1])
            for later in range(verb, len(sentence))
        )
    in_list = lexicon.is_plural(word) and sentence[verb + 1] in (",", "and")
    return lexicon.is_finite_verb(word) and not in_list


def _is_lone_adjective(sentence: Sentence, index: int) -> bool:
    """Whether an adjective has no noun to describe, as in "leaves her hungry"."""
    word, following = sentence[index], sentence[index + 1]
    if word == "own" or lexicon.can_be_noun(word) or not lexicon.can_be_adjective(word):
        return False
    return not lexicon.is_content(following) and following not in (",", "and", "but")
