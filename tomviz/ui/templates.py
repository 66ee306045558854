"""Files to start from, in each form that tomviz reads, filled from the built-in sets."""

import io
import json
from enum import StrEnum

import pandas as pd

from tomviz.belief.stories.sources import load_stories
from tomviz.negotiation.dialogues.sources import load_dialogues


class Form(StrEnum):
    CSV = "csv"
    TSV = "tsv"
    EXCEL = "xlsx"
    JSON = "json"
    TEXT = "txt"


def story_template(form: Form) -> bytes:
    rows = pd.DataFrame(one.record for one in load_stories("builtin", limit=2).stories).iloc[:, 1:]
    blocks = (
        "".join(
            f"{str(name).replace('_', ' ').capitalize()}: {text}\n" for name, text in own.items()
        )
        for own in rows.to_dict("records")
    )
    return "\n".join(blocks).encode() if form is Form.TEXT else _saved(rows, form)


def transcript_template(form: Form) -> bytes:
    """Only a table can hold several dialogues."""
    rows = pd.DataFrame(
        {"dialogue": name, "speaker": ("Ana", "Bo")[turn.speaker], "text": turn.text}
        for name, dialogue in zip(("first", "second"), load_dialogues("builtin"), strict=False)
        for turn in dialogue.turns[:4]
    )
    first = rows.loc[rows["dialogue"] == "first", ["speaker", "text"]]
    if form is Form.TEXT:
        return "".join(f"{speaker}: {text}\n" for speaker, text in first.to_numpy()).encode()
    return _saved(first.set_axis(["role", "content"], axis=1) if form is Form.JSON else rows, form)


def _saved(rows: pd.DataFrame, form: Form) -> bytes:
    if form is Form.JSON:
        return json.dumps(rows.to_dict("records"), indent=2, ensure_ascii=False).encode()
    if form is Form.EXCEL:
        rows.to_excel(book := io.BytesIO(), index=False)
        return book.getvalue()
    return rows.to_csv(index=False, sep="\t" if form is Form.TSV else ",").encode("utf-8-sig")
