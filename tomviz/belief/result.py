"""What the results that come from a set of stories have in common."""

import json
import shlex
from typing import TypeVar

from tomviz.belief.stories.sources import NAMED, source_name
from tomviz.store.files import MANIFEST, with_manifest
from tomviz.store.report import Files, Report
from tomviz.store.result import Result


class StoryResult(Result):
    @property
    def source(self) -> str:
        """The name of its set of stories, or the path of their file."""
        return self.manifest.source

    @property
    def is_private(self) -> bool:
        return self.source not in NAMED


Kind = TypeVar("Kind", bound=StoryResult)


class StoryReport(Report[Kind]):
    """What leaves this machine names the stories' file, and gives no folder away."""

    @property
    def shared_command(self) -> str:
        return self._command_for(self._shared_source)

    def exported(self, files: Files) -> Files:
        return self.with_source(files, self._shared_source)

    def with_source(self, files: Files, source: str) -> Files:
        if source == self.result.source:
            return files
        fields = json.loads(files[MANIFEST]) | {"command": self._command_for(source)}
        fields.get("data", fields)["source"] = source
        if fields.get("request"):
            fields["request"]["stories"] = source
        return with_manifest({n: own for n, own in files.items() if n != MANIFEST}, fields)

    @property
    def _shared_source(self) -> str:
        return source_name(self.result.source) if self.result.is_private else self.result.source

    def _command_for(self, source: str) -> str:
        own = shlex.quote(self.result.source)
        return self.result.manifest.command.replace(own, shlex.quote(source))
