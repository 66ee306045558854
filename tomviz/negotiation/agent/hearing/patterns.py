"""The wordings by which a turn is known to agree, refuse, ask or tell of a need."""

import re

from tomviz.negotiation.agent.acts import Topic


def _any_of(*patterns: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{'|'.join(patterns)})\b")


_NOT = r"(?:not|never|no|\w+n't|cannot|cant|dont|wont|doesnt|isnt)"
AGREES = _any_of(
    r"(?<!make a )(?<!about this )(?<!big )deal(?! (with|for you))|accept(ed)?|agreed?|sold",
    r"i'?m in|('?ll|will) take (it|that|(your|the|this) (offer|split|price))",
    r"let'?s (do|go with) (it|that|this|yours?)",
    r"go on then|(that|this) one('s| is) (good|fine|ok)|you win|that'?ll (do|work)",
    r"(that|it|this) (will |would )?(works?|do|suits me)|(works for|suits) (me|us)|you'?re on",
    r"(sounds|seems|looks|that'?s|that is|it'?s) (\w+ ){0,2}(good|great|fair|fine|plan|ok)"
    r"(?! to (meet|see|hear|know|be)\b)",
    r"(sounds|seems|that'?s) (reasonable|perfect)",
    r"i can do that|shake on it|lock (it|that) in|we'?re (good|set)",
    r"fine (by|with) me|(happy|live|go) with (that|it|this)|go for it|fair enough|count me in",
)
_YES = (
    r"ok\w*|k|ye[sap]h?|yup|ya|sure( thing)?|fine|al(?:l ?)?right|right|correct|exactly"
    r"|great|perfect|done|good|absolutely|definitely|of course|awesome|excellent|you got it"
)
SAYS_YES = _any_of(rf"^({_YES})", r"that'?s (it|right|correct)|you got it|spot on")
ONLY_SAYS_YES = re.compile(rf"(({_YES}|please|thanks?|you|then|why|cool|well|go|on|hm+|oh)\b\W*)+")
SAYS_NO = _any_of(
    r"^(no|nope|nah|never|wrong)|no (way|thanks|deal|good|chance)",
    r"(absolutely|definitely|of course) not",
    rf"{_NOT} (\w+ ){{0,3}}(accept|agree|work|fair|enough|do (that|it|this)|go|happy|good|right)",
    r"too (little|much|low|high|few|steep|expensive|lopsided|one.sided)|unfair|cut it",
    r"refuse|reject|decline|(i'?ll|to) pass",
    rf"ridiculous|rip.?off|{_NOT} (giv\w+ you|last|manage|cope|live with)",
    r"leaves (me|us) (with|short)|(bad|terrible|awful|lousy|worst|raw) (deal|offer|price|for me)",
)
_PRICE = r"\$? ?\d[\d,]*k?( dollars| bucks)?"
OBJECTS_TO = re.compile(
    r"\b(no way|as if|like hell) (i|we|am i|are we|you)\b"
    r"((?!\b(but|about|than|above|below|over|under|past|beyond|(nor|sou)th of)\b)[^.,;!?])*"
    rf"|\b{_NOT} (going to |gonna )?(pay|spend|afford)\w* (you )?{_PRICE}"
    rf"|{_PRICE}\W+(is |seems |that'?s )(\w+ ){{0,2}}(too (much|high|steep|expensive)|ridiculous)",
    re.IGNORECASE,
)
"""The terms that a turn names only in order to turn them down."""
WANTS_BETTER = _any_of(
    r"(do|bit|anything|something) better|better (offer|deal|price)|(go|any) lower|cheaper",
    r"(want|need|me) more(?= than| or|\W*$)",
)
WANTS_SOME = _any_of(
    r"(i|we) (\w+ ){0,2}(need|want|like|get|have) (a \w+ )?(more|some|a second|a third)",
    r"me (more|some)",
)
HALVES = _any_of(r"half (of )?(each|every\w*|and half)|(split|share|divide) .*(even|equal)ly|50.50")
NO_OBJECTION = _any_of(
    r"no (problem|worries|complaints?|objections?|arguments?)",
    r"why not|not bad|can'?t (argue|complain)",
)
HEDGES = _any_of(
    r"but|if|unless|maybe|perhaps|only|almost|what|which|wait|first|before|without", _NOT
)
LEAVES = _any_of(
    r"walk(ing)? away|(good)?bye|i give up|i quit",
    r"i'?m (done|leaving|out|off)(?=( of here| now| here)?\W*$)",
    r"call(ing)? (it|this|the deal) off|forget (it|the whole thing)",
    r"(end|leave|stop) (it|this) here",
)
THREATENS = _any_of(r"or|if|unless|otherwise|before", r"(don'?t|not|won'?t) (\w+ )*walk\w*")
IS_RUDE = _any_of(
    r"idiot\w*|stupid|moron|dumb|shut up|useless(?! (to|for) )|greedy|selfish|liar|jerk",
    r"hate you|screw you|you suck|f+u+c+k\w*|pathetic|clown|get lost",
)
GREETS = _any_of(r"^(hi+|hello|hey|howdy|greetings|hiya|yo|good (morning|afternoon|evening))")

ASKS = re.compile(
    r"\?|^(so |and |ok,? )?(what|which|why|how|who|where|when|tell me|(do|are|did) you)\b"
    r"|\b(make (me )?an offer|(suggest|propose) (a|some)\w*|you (go first|start))\b"
    r"|^(rank|list|name)\b"
)
TOPICS = {
    Topic.WHY: _any_of(
        r"^why$|why (\w+ ){0,3}(need|want|so|that)|really need|how come|what for|need .* for",
        r"^(and |but |so )?why",
    ),
    Topic.OFFER: _any_of(
        r"offer(ing)?|propos\w+|suggest\w*|split|in mind|best price|lowest you|how much|price",
        r"what (\w+ ){0,2}(i|we) (get|have)|give me|on the table|deal|divide|share|trade",
        r"you (go first|start)",
    ),
    Topic.ORDER: _any_of(r"priorities|rank\w*|order|preferences|second most|most and least"),
    Topic.LEAST: _any_of(
        r"least|lowest|last|spare|give up|part with",
        r"(can|could) (you )?(\w+ ){1,2}without",
        rf"(wh|any)\w+ .*{_NOT} (\w+ )?(need|want|care)",
    ),
    Topic.MOST: _any_of(
        r"(what|which)\b.* (need\w*|want\w*|after|looking for|prefer\w*|hoping|short)",
        r"most|priority|important|top|big(gest)?|main|one thing|without",
    ),
}
ASKS_BACK = _any_of(r"(what|how) about you(rs|rself|r \w+)?|(^|and )you(rself)?(?=\W*$)")
YOU = _any_of(r"you(r|rs)?")
SELF = _any_of(r"i|we|my|our|me|us")
CLAUSES = re.compile(r"[,;]|\b(?:but|while|though|whereas|because|since|and (?=i\b|we\b))")
CONTRAST = re.compile(r"\b(?:not|instead of|than|over) (?:the )?$")
STRESSES = _any_of(r"most|top|main|first")
LACKS = _any_of(
    rf"{_NOT} (\w+ ){{0,3}}enough|{_NOT} (\w+ ){{1,2}}with(out| no)|(low|short) (on|of)",
    r"r[ua]n\w* out",
    rf"{_NOT} (have|got|bring|pack)|forgot|have no|lack\w*",
)
SPARES = _any_of(_NOT, r"least|lowest|less|plenty|enough|spare|without|lots of|already|low|useless")
NEEDS = _any_of(
    r"need\w*|want\w*|most|priority|important|essential|like|love|prefer|use|more|extra|after",
    r"matters?|must|require\w*|key|vital|crucial|rather|asking for|(big|main) one",
)


NEEDS_OR_SPARES = re.compile(
    rf"{NEEDS.pattern}|\b(least|spare|give up|without|part with|priorit|rank|care|looking|hoping"
    r"|prefer|short|valu|item|suppl|pick)"
)
