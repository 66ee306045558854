"""Words for people, and the pronouns that go with them."""

import re
from enum import Enum

from tomviz.belief.rewrite.rules import lexicon
from tomviz.belief.rewrite.rules.lexicon import words


class Pronouns(Enum):
    HE = words("he him his himself")
    SHE = words("she her hers herself")
    THEY = words("they them their theirs themself themselves")

    @classmethod
    def of(cls, word: str) -> "Pronouns | None":
        return _PRONOUNS.get(word)


_PRONOUNS = {word: pronouns for pronouns in Pronouns for word in pronouns.value}
_MEN = words(
    """man boy father dad daddy papa son brother husband uncle nephew grandfather grandpa grandad
    granddad grandson boyfriend fiancé stepfather stepson king prince waiter landlord gentleman
    groom widower monk schoolboy guy lad mr mr. sir"""
)
_WOMEN = words(
    """woman girl mother mom mum mommy mummy mama daughter sister wife aunt auntie niece grandmother
    grandma granny granddaughter girlfriend fiancée stepmother stepdaughter queen princess waitress
    landlady lady bride actress hostess widow nun maid schoolgirl headmistress mrs mrs. ms ms. miss
    madam"""
)
_PEOPLE = words(
    """person someone somebody friend neighbor neighbour coworker co-worker colleague assistant
    apprentice partner cousin child toddler baby kid teenager sibling parent roommate flatmate
    housemate classmate teammate customer client guest visitor tourist stranger passerby passer-by
    student pupil teacher boss manager supervisor owner employee worker member intern volunteer
    chef cook baker farmer gardener doctor nurse patient driver janitor caretaker cleaner porter
    clerk officer guard technician mechanic engineer artist vendor seller helper coach captain
    librarian courier plumber electrician thief rival spouse dr dr. professor prof. secretary host
    lodger tenant twin attendant receptionist housekeeper pilot judge vet nanny priest vicar
    principal architect barista cashier steward shepherd guide aide deputy referee tutor
    conductor director editor goalkeeper passenger leader keeper babysitter sitter shopkeeper
    butler butcher grocer tailor barber hairdresser florist pharmacist dentist surgeon lawyer
    accountant journalist reporter photographer painter musician singer dancer actor writer author
    poet scientist researcher curator inspector detective soldier sailor ranger hiker camper
    traveller traveler shopper buyer employer trainee trainer instructor organiser organizer
    carpenter builder decorator foreman postman carer midwife paramedic server bartender usher
    concierge trader merchant dealer agent official mayor headteacher monitor companion relative
    grandchild stepchild godchild newcomer resident diner player opponent umpire scout cadet
    sergeant constable lieutenant colonel matron master understudy"""
)
_ANIMALS = words("dog puppy cat kitten horse pony goat cow donkey monkey parrot bird rabbit pet")
_GROUPS = words("team family couple crew staff choir band class crowd herd fish sheep pair")
_TRADE = re.compile(r"\w{2,}(?:er|or|ist|ant|ent|ian|ee|mate|smith|ess)")

_OPPOSITES = (
    (words("son daughter child"), words("father mother dad mum mom parent")),
    (words("grandson granddaughter"), words("grandfather grandmother grandpa grandma granny")),
    (words("nephew niece"), words("uncle aunt")),
    (words("husband wife"), words("husband wife")),
    (words("brother sister twin"), words("brother sister twin")),
    (words("guest lodger tenant visitor"), words("host hostess landlord landlady")),
    (words("assistant apprentice employee intern"), words("boss employer master")),
    (words("student pupil"), words("teacher tutor")),
)
_MUTUAL = words("friend neighbor neighbour colleague partner cousin roommate flatmate housemate")

GENERIC = words("man woman boy girl child lady lad kid youngster fellow")
"""Those by which a story may call anyone, without having introduced the word."""


def pronouns_for(word: str) -> Pronouns | None:
    """Names are never used to guess a gender."""
    word = word.removesuffix("-in-law").rpartition("-")[2]
    if word in _WOMEN or word.endswith("woman"):
        return Pronouns.SHE
    return Pronouns.HE if word in _MEN or is_trade_in_man(word) else None


def is_trade_in_man(word: str) -> bool:
    """Such as "fisherman", which is sometimes said of a woman."""
    is_lookalike = word in ("snowman", "talisman", "german", "ottoman")
    return len(word) > 5 and word.endswith("man") and not (word.endswith("woman") or is_lookalike)


def is_person(word: str) -> bool:
    return word in _PEOPLE or pronouns_for(word) is not None


def may_be_person(word: str) -> bool:
    """By its ending alone, which a "freezer" shares with a "hiker"."""
    return bool(_TRADE.fullmatch(word)) and lexicon.can_be_noun(word)


def is_animal(word: str) -> bool:
    return word in _ANIMALS


def is_group(word: str) -> bool:
    return word in _GROUPS


def are_people(plural: str) -> bool:
    singular = plural.removesuffix("s")
    is_irregular = plural in ("people", "children", "men", "women")
    return is_irregular or is_person(singular) or is_group(plural) or may_be_person(singular)


def needs_another(relation: str) -> bool:
    """Whether a story that hasn't introduced "his friend" is likely to mean someone it has."""
    return relation in _MUTUAL | {"host", "hostess", "employer", "guest"}


def are_opposites(relation: str, other: str) -> bool:
    """Whether someone's `relation` could call them their `other`, as a niece does an aunt."""
    ways = ((relation, other), (other, relation))
    return any(a in one and b in two for one, two in _OPPOSITES for a, b in ways)
