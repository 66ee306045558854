"""Rewrites that the user corrected, kept by the story's text so that they outlast its id."""

import json
from collections.abc import Mapping
from dataclasses import asdict, replace
from pathlib import Path

from tomviz.belief.rewrite.value import PARTS, Rewrite
from tomviz.belief.stories.reader import MAX_STORY_CHARACTERS, same_wording
from tomviz.belief.stories.story import Story, require_both_endings
from tomviz.data.tables import tidy
from tomviz.errors import TomvizError
from tomviz.storage import cache_dir, digest, write_atomically, writing_to

# A rewrite can be longer than its story: "Al is" becomes "you are".
MAX_REWRITE_CHARACTERS = MAX_STORY_CHARACTERS + 500
TO_CONFIRM = (
    "A doubtful rewrite stays out of a study until you confirm or correct it, on the Story page "
    "or with `tomviz rewrite` and `--confirm`."
)

_FORMAT = 2  # which added `witnessed`


def save_correction(story: Story, rewrite: Rewrite) -> None:
    """Use `rewrite` for `story` from now on."""
    require_both_endings(story)
    try:
        parts = checked_parts(asdict(rewrite))
    except ValueError as error:
        raise TomvizError(f"The correction wasn't saved: {error}") from error
    load_correction(story)  # Raises rather than let an unreadable correction be overwritten.
    record = {"format": _FORMAT, "rewrite": parts}
    write_atomically(_path(story), json.dumps(record, indent=2).encode())


def load_correction(story: Story) -> Rewrite | None:
    path = _path(story)
    try:
        record = json.loads(path.read_bytes())
        if record["format"] > _FORMAT:
            raise TomvizError(
                f"The correction of {story.id} was saved by a newer tomviz. Upgrade tomviz, or "
                f"delete {path}."
            )
        return Rewrite(**checked_parts(record["rewrite"]), origin="corrected", doubts=())
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError as error:
        raise TomvizError(f"Can't read {path}: {error.strerror or error}.") from error
    except (ValueError, LookupError, TypeError) as error:
        raise TomvizError(
            f"The correction of {story.id} is damaged. Repair or delete {path}."
        ) from error


def remove_correction(story: Story) -> None:
    """Forget the correction of `story`, if there is one, readable or not."""
    path = _path(story)
    with writing_to(path.parent):
        path.unlink(missing_ok=True)


def checked_parts(record: object) -> dict[str, str]:
    """The tidied text of each of `PARTS`, or a ValueError that says why they can't be asked."""
    if not isinstance(record, Mapping):
        raise ValueError("it isn't a JSON object.")
    given = (name for name in (*PARTS, "witnessed") if isinstance(record.get(name), str))
    parts = {name: text for name in given if (text := tidy(record[name]))}
    if empty := [name for name in PARTS if not parts.get(name)]:
        raise ValueError(f"{empty[0]} is empty.")
    if same_wording(parts["answer_if_noticed"], parts["answer_if_missed"]):
        raise ValueError("the two answers are identical.")
    if (length := sum(len(parts[name]) for name in PARTS)) > MAX_REWRITE_CHARACTERS:
        raise ValueError(
            f"it has {length:,} characters and the limit is {MAX_REWRITE_CHARACTERS:,}."
        )
    return parts


def _path(story: Story) -> Path:
    return (
        cache_dir() / "corrections" / f"{digest(list(replace(story, id='').record.values()))}.json"
    )
