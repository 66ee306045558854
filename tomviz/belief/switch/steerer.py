"""Adding the "knows it" direction wherever a person is named, beside its controls."""

import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np
import pandas as pd
from scipy.special import expit

from tomviz.belief.endings import Ending, endings_of
from tomviz.belief.stories.story import Story, require_both_endings
from tomviz.belief.switch.people import about, is_named, naming, second_person
from tomviz.belief.switch.result import Switch, SwitchManifest
from tomviz.belief.switch.world import about_the_world
from tomviz.core.direction import Direction
from tomviz.core.sites import Add
from tomviz.engine.client import Client
from tomviz.errors import TomvizError

DIRECTION, STORY_ALONE, OTHER, WORLD = "direction", "story-alone", "other", "world"
"""The last two add the direction, and ask about a second person or about the world."""
SHUFFLED = "shuffled"
RANDOM = ("random-1", "random-2", "random-3")
"""A trained switch has only the first, which is another direction for each story."""
AWAY_FROM = {"missed": 1, "noticed": -1}
"""The sign of the strength that pushes each ending toward the other."""

PUSHES = (-1.5, -1.0, -0.75, -0.5, 0.0, 0.5, 0.75, 1.0, 1.5)
"""A slider's stops, in multiples of the switch's own strength."""

MAX_PUSH = 10


@dataclass(frozen=True)
class Steerer:
    client: Client
    manifest: SwitchManifest
    directions: Mapping[str, np.ndarray]

    def steer(
        self,
        story: Story,
        ending: str,
        edits: Sequence[str],
        strengths: Sequence[float],
        other: str,
    ) -> pd.DataFrame:
        """A row for each edit of the protagonist and each strength, if the story can ask it."""
        asides = {OTHER: about(story, other), WORLD: about_the_world(story)}
        asking = [(story, [edit for edit in edits if edit not in asides])]
        asking += [(own, [edit]) for edit, own in asides.items() if own and edit in edits]
        tables = []
        for asked, some in asking:
            told = endings_of(self.client, asked, self.manifest.readout)[ending]
            settings = list(product(some, map(float, strengths)))
            variants = [[self._added(story, told, *setting)] for setting in settings]
            before, after = told.margins(self.client, variants).astype(float)
            rows = pd.DataFrame(settings, columns=["edit", "strength"])
            tables.append(rows.assign(before=before, after=after))
        whole = pd.concat(tables, ignore_index=True)
        return whole.assign(story=story.id, ending=ending, layer=self.manifest.layer)

    def steer_both(
        self, story: Story, edits: Sequence[str], strengths: Sequence[float]
    ) -> pd.DataFrame:
        """Each ending, pushed toward the other."""
        return pd.concat(
            self.steer(
                story, ending, edits, [sign * own for own in strengths], second_person(story)
            )
            for ending, sign in AWAY_FROM.items()
        )

    def _added(self, story: Story, told: Ending, edit: str, strength: float) -> Add:
        vectors = self.directions[SHUFFLED if edit == SHUFFLED else DIRECTION]
        direction = strength * Direction(vectors).only(self.manifest.layers)
        if edit in RANDOM:
            direction = np.sign(strength) * direction.random_like(zlib.crc32(story.id.encode()))
        if not self.manifest.acts_on_names:
            return direction.at(told.percept)
        stop = told.percept.stop if edit == STORY_ALONE else len(told.prompt.ids)
        return direction.at([at for at in naming(told.prompt, story.protagonist) if at < stop])


def push_story(
    switch: Switch,
    client: Client,
    story: Story,
    ending: str,
    pushes: Sequence[float],
    person: str | None = None,
) -> pd.DataFrame:
    """By push and edit, the `share` of the answer that follows the event, and if it `flipped`.

    A positive push is toward knowing. `person` is the protagonist unless another is named.
    """
    manifest = switch.manifest
    asked = asked_about(switch, story, person)
    if ending not in AWAY_FROM:
        raise TomvizError(f"The ending must be missed or noticed, not {ending!r}.")
    if not (pushes and all(abs(push) <= MAX_PUSH for push in pushes)):
        raise TomvizError(f"A push must be from -{MAX_PUSH} to {MAX_PUSH}.")
    if not manifest.model.fits(client.ready.model):
        raise TomvizError(f"{switch.id} is for an earlier model. Run `{manifest.command}` again.")
    by_strength = {push * manifest.strength: push for push in pushes}
    edits = (DIRECTION, RANDOM[0], *{SHUFFLED} & {*switch.directions}, OTHER, WORLD)
    steerer = Steerer(client, manifest, switch.directions)
    rows = steerer.steer(asked, ending, edits, list(by_strength), other_than(story, person))
    return rows[["edit"]].assign(
        push=rows["strength"].map(by_strength),
        before=expit(rows["before"]),
        share=expit(rows["after"]),
        flipped=(rows["before"] > 0) != (rows["after"] > 0),
    )


def asked_about(switch: Switch, story: Story, person: str | None) -> Story:
    """The story with its question about the person, or else the reason why they can't be pushed."""
    require_both_endings(story)
    person = story.protagonist if person is None else person.strip()
    if not switch.manifest.acts_on_names:
        if person == story.protagonist:
            return story
        raise TomvizError(
            f"{switch.id} acts on a story's ending, and not on a person. Run "
            f"`{switch.manifest.command}` again for one that does."
        )
    if not is_named(story, person):
        raise TomvizError(
            f"The switch acts where a person is named, and {story.id} doesn't name {person!r} "
            "with both endings. Spell the name as the story does."
        )
    if not (asked := about(story, person)):
        raise TomvizError(
            f"The question of {story.id} can't be put about {person}. It must name "
            f"{story.protagonist}, and not them."
        )
    return asked


def other_than(story: Story, person: str | None) -> str:
    """Whose belief should stay as it is. It is blank if the story has nobody for that."""
    is_own = person is None or person.strip() == story.protagonist
    return second_person(story) if is_own else story.protagonist
