"""The part that a name or pronoun plays in its sentence."""

from enum import Enum, auto

from tomviz.belief.rewrite.rules import lexicon
from tomviz.belief.rewrite.rules.tokens import NAME, Sentence


class Role(Enum):
    SUBJECT = auto()
    OBJECT = auto()
    DETERMINER = auto()
    POSSESSIVE = auto()
    REFLEXIVE = auto()


def role_of(sentence: Sentence, index: int) -> Role:
    word = sentence[index]
    if word in ("he", "she", "they"):
        return Role.SUBJECT
    if word in ("him", "them"):
        return Role.OBJECT
    if word in ("hers", "theirs"):
        return Role.POSSESSIVE
    if word.endswith(("self", "selves")):
        return Role.REFLEXIVE
    if word == "her":
        return Role.OBJECT if _her_is_object(sentence, index) else Role.DETERMINER
    if word in ("his", "their") or has_possessive_ending(sentence, index):
        following = index + 1 + (word not in ("his", "their"))
        return Role.DETERMINER if _starts_noun_phrase(sentence, following) else Role.POSSESSIVE
    return Role.SUBJECT if _is_subject(sentence, index) else Role.OBJECT


def has_possessive_ending(sentence: Sentence, index: int) -> bool:
    if sentence[index + 1] == "'":
        name, mark = sentence.tokens[index : index + 2]
        return name.text.endswith("s") and not mark.space_before
    contracted = sentence[index + 2] in lexicon.ARTICLES | {"been", "not", "got", "going"}
    return sentence[index + 1] == "'s" and not (
        contracted or _is_lone_adjective(sentence, index + 2)
    )


def is_inverted(sentence: Sentence, index: int) -> bool:
    """Whether the verb comes first, as in "Does Ana know?"."""
    return (
        sentence.is_question
        and sentence[index - 1] in lexicon.AUXILIARIES
        and (sentence[index] != NAME or index <= 2 or sentence[index + 1] not in ("?", "or"))
    )


def verb_position(sentence: Sentence, subject: int) -> int:
    """Where a subject's verb should be: past adverbs and anything set off by commas or dashes."""
    position = sentence.after_adverbs(subject + 1)
    if sentence[position] in (",", "(", "—", "–"):
        for closer in range(position + 1, len(sentence)):
            if sentence[closer] in (",", ")", "—", "–"):
                verb = sentence.after_adverbs(closer + 1)
                if _resumes_clause(sentence, verb):
                    return verb
    return position


def her_is_ambiguous(sentence: Sentence, index: int) -> bool:
    """Whether both readings fit, as in "gives her flowers" and "shows her painting in Rome"."""
    verb, word = lexicon.verb_lemma(sentence[index - 1]), sentence[index + 1]
    if sentence[index] != "her" or not lexicon.is_content(word):
        return False
    if word.endswith("ing") and verb in ("see", "show", "find", "watch", "hear"):
        return bool(lexicon.verb_lemma(word)) and sentence[index + 2] in lexicon.PREPOSITIONS
    if verb in ("leave", "make", "keep", "set") and not sentence[index + 2][:1].isalnum():
        return lexicon.can_be_adjective(word) and lexicon.can_be_noun(word)
    return verb in lexicon.GIVING_VERBS and _is_bare_gift(sentence, index + 1)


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


def _is_subject(sentence: Sentence, index: int) -> bool:
    before = sentence[index - 1]
    if is_inverted(sentence, index) or sentence.starts_at(index):
        return True
    if before in lexicon.PREPOSITIONS:
        return False
    verb = verb_position(sentence, index)
    word = sentence[verb]
    after_verb = bool(lexicon.verb_lemma(before)) and sentence[index - 2] not in lexicon.DETERMINERS
    if after_verb and lexicon.verb_lemma(before) not in lexicon.MENTAL_VERBS:
        if sentence[index + 1] == ",":
            return False
        if lexicon.verb_lemma(before) in lexicon.GIVING_VERBS and lexicon.can_be_noun(word):
            return False
    if before == "and" and lexicon.is_base_verb(word) and "," not in sentence.words(0, index):
        return not any(map(lexicon.is_finite_verb, sentence.words(1, index)))
    if word == "and":
        return before in lexicon.SUBORDINATORS | {"that", ","} or (
            lexicon.verb_lemma(before) in lexicon.REPORTING_VERBS
        )
    return word == "'s" or lexicon.is_finite_verb(word) or lexicon.may_be_singular_verb(word)


def _starts_noun_phrase(sentence: Sentence, index: int) -> bool:
    word = sentence[index]
    if word in ("one", "two", "three", "every", "only", "first", "next", '"', "“", "past", "can"):
        return sentence[index + 1][:1].isalnum() or word == "can"
    if lexicon.is_adverb(word) and not (word.endswith("ly") and lexicon.can_be_noun(word)):
        # "her neatly folded shirts", but "thanks her warmly".
        head = sentence[sentence.after_adverbs(index)]
        if word == "earlier" or lexicon.can_be_adjective(word):
            return lexicon.is_content(head)
        return lexicon.can_be_adjective(head) or lexicon.is_past_verb(head)
    return lexicon.is_content(word)


def _her_is_object(sentence: Sentence, index: int) -> bool:
    if not _starts_noun_phrase(sentence, index + 1):
        return True
    verb = lexicon.verb_lemma(sentence[index - 1])
    word, following = sentence[index + 1], sentence[index + 2]
    if lexicon.is_singular_verb(word) and not lexicon.can_be_noun(word):
        return True
    if not verb:
        return False
    if word in ("more", "less") and not lexicon.is_content(following):
        return True
    if word in ("two", "three") and verb in ("send", "give", "owe", "offer"):
        return True
    if word == "home":
        return verb in ("send", "take", "drive", "walk", "bring", "follow")
    if word in lexicon.PARTICLES and not lexicon.can_be_noun(following):
        return word != "back" or verb in lexicon.GIVING_VERBS | {"call", "take", "drive", "lead"}
    takes_object = following in lexicon.DETERMINERS | lexicon.OBJECTS
    if verb in lexicon.CAUSING_VERBS and lexicon.is_base_verb(word):
        is_only_verb = verb == "let" and (
            following == "home" or not lexicon.is_base_verb(following)
        )
        is_only_verb = is_only_verb or (word in lexicon.ACTION_VERBS and not following.isalnum())
        return is_only_verb or takes_object or not lexicon.can_be_noun(word)
    is_seen = verb in ("meet", "see", "watch", "hear", "catch", "notice", "spot", "find")
    if word.endswith("ing") and (takes_object or (is_seen and following in lexicon.PARTICLES)):
        return True
    return _is_lone_adjective(sentence, index + 1)


def _is_lone_adjective(sentence: Sentence, index: int) -> bool:
    """Whether an adjective has no noun to describe, as in "leaves her hungry"."""
    word, following = sentence[index], sentence[index + 1]
    if word == "own" or lexicon.can_be_noun(word) or not lexicon.can_be_adjective(word):
        return False
    return not lexicon.is_content(following) and following not in (",", "and", "but")


def _is_bare_gift(sentence: Sentence, index: int) -> bool:
    """Whether a plural ends the phrase, with no "to" or second object to name a recipient."""
    while lexicon.is_content(sentence[index + 1]):
        index += 1
    return lexicon.is_plural(sentence[index]) and sentence[index + 1] not in (
        lexicon.DETERMINERS | lexicon.PREPOSITIONS - {"for", "from"} | lexicon.SUBORDINATORS
    )
