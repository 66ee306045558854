"""WhatsApp's exported chats, from an iPhone or from Android, in any locale's dates and times."""

import re
from collections import defaultdict

from tomviz.data.tables import MAX_TITLE_LINES, tidy
from tomviz.negotiation.dialogues.remarks import MAX_NAME_CHARACTERS, Remark

_DATE = r"\d{1,4}[-/.] ?\d{1,2}[-/.] ?\d{1,4}"
_TIME = r"[^\d\[\]]{0,8}\d{1,2}[:.]\d\d(?:[:.]\d\d)?[^\d\[\]:–-]{0,12}?"
_STAMPED = re.compile(
    rf"\[({_DATE}){_TIME}\] (.*)|\[{_TIME}, ({_DATE})\] (.*)|({_DATE}){_TIME} [-–] (.*)"
)
_SAID = re.compile(rf'~? ?([^:"]{{1,{MAX_NAME_CHARACTERS}}}):(?: (.*))?')
_BY_THE_APP = "\N{LEFT-TO-RIGHT MARK}"  # an iPhone puts it before whatever nobody typed
_NOTICE = re.compile(
    r"<[^<>]{1,60}>|null|(?:image|video|audio|sticker|GIF|document|Contact card) omitted"
    r"|\S+\.\w{3,4} \([^()]{1,30}\)|This message was deleted\.?|You deleted this message\.?"
    r"|Missed (?:voice|video) call|Messages and calls are end-to-end encrypted.*"
)
_EDITED = " <This message was edited>"


def remarks_in(text: str) -> dict[str, list[Remark]] | None:
    """By date, without the app's own notices. None for any other text."""
    lines = text.split("\n")
    if sum(bool(_STAMPED.fullmatch(tidy(line[:200]))) for line in lines[:MAX_TITLE_LINES]) < 2:
        return None
    messages: list[tuple[str, int, str, list[str]]] = []
    for number, line in enumerate(lines, 1):
        if stamped := _STAMPED.fullmatch(tidy(_as_typed(line))):
            date, rest = (group for group in stamped.groups() if group is not None)
            said = _SAID.fullmatch(rest)
            name, first = (said[1], said[2] or "") if said else ("", "")
            messages.append((date, number, name, ["" if _NOTICE.fullmatch(first) else first]))
        elif messages:
            messages[-1][3].append(line)
    dated = (
        (date, Remark(f"Line {number}", name, tidy(" ".join(own)).removesuffix(_EDITED)))
        for date, number, name, own in messages
    )
    spoken = (pair for pair in dated if pair[1].name and pair[1].text)
    days = defaultdict(list)
    for date, remark in spoken:
        days[date].append(remark)
    return days


def _as_typed(line: str) -> str:
    start, colon, said = line.partition(": ")
    return start + colon + said.partition(_BY_THE_APP)[0]
