"""A stored kind: how many words each story of a set has."""

from dataclasses import dataclass
from functools import partial
from typing import ClassVar

import pandas as pd

from tomviz.artifacts.artifact import KINDS, Artifact
from tomviz.artifacts.jobs import Resumable
from tomviz.data.sources import load_stories
from tomviz.runtime.jobs import running


@dataclass(frozen=True)
class Manifest:
    command: str
    model: None = None


@KINDS.add
@dataclass(frozen=True, eq=False)
class Lengths(Artifact):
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
