"""Words for people."""

from tomviz.belief.lines.lexicon import words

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
_NOT_MEN = words("snowman talisman german ottoman")


def is_person(word: str) -> bool:
    last = word.removesuffix("-in-law").rpartition("-")[2]
    is_trade = len(last) > 5 and last.endswith("man") and last not in _NOT_MEN
    return word in _PEOPLE or last in _MEN | _WOMEN or is_trade
