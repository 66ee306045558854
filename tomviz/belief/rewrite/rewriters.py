"""Which rewriter a story gets, and the rewrite by a chat service, with checks on its reply."""

import json
import re
from collections.abc import Iterator
from dataclasses import replace

from tomviz.belief.rewrite.corrections import checked_parts, load_correction
from tomviz.belief.rewrite.learned import rewrite_by_model
from tomviz.belief.rewrite.shipped import shipped_rewrite
from tomviz.belief.rewrite.value import PARTS, Rewrite
from tomviz.belief.stories.story import ONE_ENDING, Story
from tomviz.engine.service import ServiceError, UnusableReplyError, ask

# The `missed` ending is never sent: the false-belief rewrite is the set-up alone.
_PROMPT = """\
The JSON object below holds the parts of a short story about {name}. Retell it for a reader \
who is {name}.

- In "setup", "event", "noticed" and "question", call {name} "you" (your, yours, yourself).
- In "answer_if_noticed" and "answer_if_missed", let {name} speak: "I" (me, my, mine, myself).
- Make the verbs agree. Leave the names and pronouns of everyone else alone.
- Change nothing more. Add no fact, drop no fact, and move nothing from one part to another.

Reply with a JSON object that has the same six keys, and with nothing else.

{parts}"""

_SECOND_PERSON = {"you", "your", "yours", "yourself"}
_FIRST_PERSON = {"i", "me", "my", "mine", "myself"}


def rewrite_story(story: Story, service_model: str | None = None) -> Rewrite:
    """The user's correction if there is one, else the service's rewrite or tomviz's own.

    No text leaves the machine unless `service_model` is given.
    """
    if not story.has_both_endings:
        return _in_doubt(story, ONE_ENDING)
    if correction := load_correction(story):
        return correction
    if service_model:
        return rewrite_by_service(story, service_model)
    return automatic_rewrite(story)


def automatic_rewrite(story: Story) -> Rewrite:
    return shipped_rewrite(story) or rewrite_by_model(story)


def rewrite_by_service(story: Story, model: str) -> Rewrite:
    """Ask `model` at the user's service. Suspicious output is returned with `doubts`.

    So is tomviz's own, after a filtered story, a refusal or an off-format reply, so that a
    study goes on without that story. A request that fails is an error.
    """
    original = {name: getattr(story, name) for name in PARTS}
    prompt = _PROMPT.format(
        name=story.protagonist, parts=json.dumps(original, indent=2, ensure_ascii=False)
    )
    try:
        parts = ask(model, prompt, _parse)
    except UnusableReplyError as error:
        return _in_doubt(story, f"tomviz wrote this, since the service didn't. {error}")
    except ServiceError as error:
        raise ServiceError(f"Can't rewrite {story.id}. {error}") from None
    return Rewrite(**parts, origin="service", doubts=tuple(_doubts(story, original, parts)))


def _in_doubt(story: Story, doubt: str) -> Rewrite:
    rewrite = automatic_rewrite(story)
    return replace(rewrite, doubts=(doubt, *rewrite.doubts))


def _parse(reply: str) -> dict[str, str]:
    # Models wrap JSON in a code fence or a sentence, whatever they are told.
    try:
        record, _ = json.JSONDecoder().raw_decode(reply, max(reply.find("{"), 0))
    except json.JSONDecodeError:
        raise ValueError("it isn't a JSON object.") from None
    return checked_parts(record)


def _doubts(story: Story, original: dict[str, str], rewritten: dict[str, str]) -> Iterator[str]:
    name = re.compile(rf"(?<!\w){re.escape(story.protagonist)}(?!\w)")
    for part in PARTS:
        label = f'The "{part}" part'
        before, after = _words(original[part]), _words(rewritten[part])
        person, pronouns = (
            ("first", _FIRST_PERSON) if part.startswith("answer") else ("second", _SECOND_PERSON)
        )
        if name.search(rewritten[part]):
            yield f"{label} still names {story.protagonist}."
        elif name.search(original[part]) and pronouns.isdisjoint(after):
            yield f"{label} isn't in the {person} person."
        if abs(len(after) - len(before)) > max(3, len(before) // 5):
            yield f"{label} went from {len(before)} words to {len(after)}, so facts may differ."

    noticed, missed = (set(_words(original[part])) for part in PARTS[-2:])
    new_noticed, new_missed = (set(_words(rewritten[part])) for part in PARTS[-2:])
    kept = len(noticed & new_noticed) + len(missed & new_missed)
    if len(noticed & new_missed) + len(missed & new_noticed) > kept:
        yield "The two answers seem to have changed places."

    only_in_event = set(_words(story.event)) - set(_words(story.setup))
    if leaked := (noticed - missed) & only_in_event & set(_words(rewritten["setup"])):
        yield f"The set-up gives the event away: it now says {', '.join(sorted(leaked))}."


def _words(text: str) -> list[str]:
    return re.findall(r"\w+", text.lower())
