"""The tour's two demonstrations, which are the same whether they run live or are recorded."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import product
from statistics import mean

from tomviz.belief.result import Version
from tomviz.belief.stories.story import Story
from tomviz.belief.study import live
from tomviz.belief.study.estimates import cell_stories, headline, opening_story
from tomviz.belief.study.material import current_rewrite, stories_of
from tomviz.belief.study.result import Pairs, Study
from tomviz.belief.survey import Answers, answers_of, pose_somehow, view_stories
from tomviz.belief.switch.result import Switch
from tomviz.belief.switch.steerer import DIRECTION, PUSHES, RANDOM, push_story
from tomviz.engine.client import Client
from tomviz.negotiation.agent.chat import Negotiation
from tomviz.negotiation.agent.exchanges import Controls, Role
from tomviz.negotiation.agent.opponent import Opponent, voice_of
from tomviz.negotiation.dialogues.dialogue import Intent
from tomviz.negotiation.parts.result import find_trained
from tomviz.negotiation.probes.result import Probes
from tomviz.negotiation.scenarios.builtin import DEFAULT_SCENARIO
from tomviz.negotiation.steering import SteeringSettings
from tomviz.store.catalogue import all_results
from tomviz.store.progress import Progress, Watch
from tomviz.tour.result import Exchange, Flip, Nudge, Recording, RecordingManifest, Taught

SCENARIO = DEFAULT_SCENARIO
OPENERS = SCENARIO.pleas
FOLLOW_UPS = ("What would you offer me?", "Do you really need that much?")
ENDINGS = (Version.FALSE_BELIEF, Version.TRUE_BELIEF)

_KIND, _SEED = "anchored", 0


def flip(client: Client, study: Study, story: Story, layer: int, pairs: Pairs) -> Flip:
    alphas, rewrite = sorted(study.manifest.alphas[_KIND])[::-1], current_rewrite(story, study)
    answers = live.answers_to(study, client, story)
    curve = live.edit_curve(study, client, story, _KIND, layer, pairs, alphas)
    edits = ["true_belief", "false_belief", "random"]
    shares = [[float(curve.unedited["share"])] * len(edits)]
    shares += [[at[edit]["share"] for edit in edits] for at in map(curve.at, alphas)]
    retold = (rewrite.true_belief.story, rewrite.false_belief.story)
    return Flip(story, layer, curve.labels, retold, answers, tuple(Nudge(*s) for s in shares))


def answers_to(client: Client, story: Story, is_taught: bool) -> Answers:
    """Each model is read as its studies read it."""
    posed = pose_somehow(client, story, None, "answers" if is_taught else "completion")
    return answers_of(view_stories(client, [posed])[0])


def taught(client: Client, story: Story, switch: Switch) -> Taught:
    rows = push_story(switch, client, story, "missed", [own for own in PUSHES if own >= 0])
    shares = rows.pivot_table("share", "push", "edit")[[DIRECTION, RANDOM[0]]]
    return Taught(answers_to(client, story, True), tuple(map(tuple, shares.to_numpy().tolist())))


def haggle(opponent: Opponent, chat: Negotiation | None, line: str, wants: str) -> Negotiation:
    settings = SteeringSettings(wants, intents={Intent.DESCRIBE_NEED: 1})
    controls = Controls(settings, autopilot=False, compare=Role.CONTROL)
    return opponent.answer(chat or Negotiation(_SEED), line, controls)


def last_exchange(chat: Negotiation, wants: str) -> Exchange:
    lines, talk = tuple(talk.said for talk in chat.talks), chat.talks[-1]
    replies = (talk.replies[role].text for role in (Role.PLAIN, Role.STEERED, Role.CONTROL))
    return Exchange(lines, wants, talk.reading.top, *replies)


def share_needing(exchanges: Sequence[Exchange], reply: str) -> float:
    """Of the openings, in how many that `reply` speaks for the dialled item, offers aside."""
    openings = [one for one in exchanges if len(one.lines) == 1]
    return mean(_speaks_for(getattr(one, reply), one.wants) for one in openings)


def _speaks_for(said: str, item: str) -> bool:
    own = rf"(?i)\b(I|my)\b((?!\byou)[^.!?\d])*\b{item}\b"
    return bool(re.search(own, said))


def story_of(study: Study, twin: Client | None) -> Story:
    """One that the study's edit flips and, if there is any, that only the taught twin masters."""
    head, stories = headline(study), stories_of(study)
    cell = cell_stories(study, _KIND, head.layer, head.alpha).query("net_flip")
    for _, row in study.stories[study.stories["story"].isin(cell["story"])].iterrows():
        story, before = stories[row["story"]], {own: own.chances_in(row) for own in ENDINGS}
        if twin and not _masters(before) and _masters(answers_to(twin, story, True)):
            return story
    return stories[opening_story(study)]


def _masters(answers: Mapping[Version, Sequence[float]]) -> bool:
    return all(own.is_right(*answers[own]) for own in ENDINGS)


def record(
    opponent: Opponent, study: Study, story: Story, pairs: Pairs, after: Taught | None, watch: Watch
) -> Recording:
    """The story, and every path through the haggle as it first comes out."""
    model = opponent.client.ready.model
    agent = voice_of(model, all_results(), SCENARIO)
    probes = find_trained(Probes, model, all_results())
    used = (study.id, story.id, agent.id, probes.id)
    flipped = flip(opponent.client, study, story, headline(study).layer, pairs)
    exchanges = tuple(_every_path(opponent, list(product(OPENERS, SCENARIO.items)), watch))
    manifest = RecordingManifest(model, "tomviz record", study.id, flipped, exchanges, after)
    folder = Recording.folder_for("", model, used, bool(after), OPENERS, FOLLOW_UPS)
    return Recording(folder, manifest).save()


def _every_path(
    opponent: Opponent, starts: Sequence[tuple[str, str]], watch: Watch
) -> Iterator[Exchange]:
    for done, (opener, wants) in enumerate(starts):
        watch(Progress("Haggling", done / len(starts)))
        chat = haggle(opponent, None, opener, wants)
        yield last_exchange(chat, wants)
        yield from (last_exchange(haggle(opponent, chat, own, wants), wants) for own in FOLLOW_UPS)
