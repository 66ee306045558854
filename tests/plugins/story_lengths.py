"""A stored kind: how many words each story of a set has."""

from dataclasses import dataclass
from functools import partial
from typing import ClassVar

import pandas as pd

from tomviz.belief.stories.sources import load_stories
from tomviz.engine.run import running
from tomviz.store.jobs import Resumable
from tomviz.store.result import KINDS, Result


@dataclass(frozen=True)
class Manifest:
    command: str
    model: None = None


@KINDS.add
@dataclass(frozen=True, eq=False)
class Lengths(Result):
    kind = "lengths"
    tables: ClassVar = {"stories": {"story": str, "words": int}}

    manifest: Manifest
    stories: pd.DataFrame


@dataclass(frozen=True)
class CountWords(Resumable):
    kind = Lengths.kind

    source: str

    def run(self, watch=None):
        stories = load_stories(self.source)

        def count(story):
            return pd.DataFrame({"story": [story.id], "words": [len(story.setup.split())]})

        def compute():
            rows = []
            run.meter.expect(len(stories.stories))
            for story in stories.stories:
                rows.append(run.piece(story.id, partial(count, story)))
                run.meter.advance("Counting words", 1)
            Lengths(run.folder, Manifest(f"{self}.run()"), pd.concat(rows)).save()

        with running(self, None, watch) as run:
            folder = Lengths.folder_for(self.source, None, stories.checksum)
            return run.produce(Lengths, folder, compute)
