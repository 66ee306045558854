"""For recording: the tiny model, made-up datasets in the published forms, and a user's files."""

import io
import json
import tarfile
import zipfile
from pathlib import Path

import torch
from transformers import AutoModelForCausalLM

import tomviz.data
from tests import made_up, tiny
from tomviz.negotiation.dialogues.dialogue import Split

# NegotiationToM's splits go by these numbers: six to test, two to validate, and the rest to train.
_NUMBERS = (1, 7, 10, 11, 13, 16, 0, 9, 2, 3, 4, 5, 6, 8, 12, 14, 15, 17, 20, 21, 26, 27, 30, 32)
_LEVELS = ("high", "medium", "low")
_FILES = {
    "talk.txt": "Ana: I need water.\nBo: I need food.\nAna: Take the firewood, then.\n",
    "bargain.txt": "Buyer: Is it for sale?\nSeller: Yes, for $800.\n",
    "stories.csv": (
        "Protagonist;Setup;Event;Noticed;Missed;Question;Answer if noticed;Answer if missed\n"
        "Ana;Ana fills her jug.;A cat tips it over.;Ana sees that.;Ana is out.;"
        "Does Ana believe it is full or empty?;Ana believes it is empty.;Ana believes it is full.\n"
    ),
}


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    text = content if isinstance(content, str) else json.dumps(content, separators=(",", ":"))
    path.write_text(text, encoding="utf-8")


def write_rounded(path, value):
    write(path, json.loads(json.dumps(value), parse_float=lambda own: float(f"{float(own):.6g}")))


def write_files(folder):
    for name, text in _FILES.items():
        write(folder / name, text)


def write_model(folder):
    tiny.save("llama-long", folder)
    AutoModelForCausalLM.from_pretrained(folder, dtype=torch.float16).save_pretrained(folder)
    tokenizer = tiny.tokenizer()
    tokenizer.pad_token = tokenizer.eos_token  # to serve as the embedder too
    tokenizer.save_pretrained(folder)
    write(folder / "tokenizer.json", json.loads((folder / "tokenizer.json").read_bytes()))


def write_datasets(folder):
    camps = list(zip(_NUMBERS, made_up.load_dialogues("casino"), strict=True))
    for split in Split:
        records = [_casino(number, one) for number, one in camps if one.split is split]
        write(folder / "casino" / f"casino_{split}.json", records)
    for split in (Split.VALID, Split.TEST):
        bargains = [one for one in made_up.load_dialogues("craigslist") if one.split is split]
        write(folder / "craigslist" / f"{split}.json", list(map(_craigslist, bargains)))

    labelled = zip(_NUMBERS, made_up.load_dialogues("negotiationtom"), strict=False)
    rows = [row for number, one in labelled for row in _negotiationtom(number, one)]
    (folder / "negotiationtom").mkdir()
    with zipfile.ZipFile(folder / "negotiationtom" / "NegotiationToM.zip", "w") as archive:
        member = zipfile.ZipInfo("NegotiationToM.json")
        archive.writestr(member, json.dumps(rows), zipfile.ZIP_DEFLATED)

    (folder / "fantom").mkdir()
    sets, member = json.dumps(made_up.SETS[:12]).encode(), tarfile.TarInfo("fantom_v1.json")
    member.size = len(sets)
    with tarfile.open(folder / "fantom" / "fantom.tar.gz", "w:gz") as archive:
        archive.addfile(member, io.BytesIO(sets))

    builtin = Path(tomviz.data.__file__).with_name("builtin.csv").read_text(encoding="utf-8")
    write(folder / "bigtom" / "bigtom.csv", "".join(builtin.splitlines(keepends=True)[:17]))


def _casino(number, dialogue):
    people = {
        f"agent_{side}": {"value2issue": dict(zip(map(str.title, _LEVELS), order, strict=True))}
        for side, order in enumerate(dialogue.priorities)
    }
    logs = [{"id": f"agent_{turn.speaker}", "text": turn.text} for turn in dialogue.turns]
    return {"dialogue_id": number, "chat_logs": logs, "participant_info": people}


def _craigslist(dialogue):
    said = [*((turn.speaker, turn.text) for turn in dialogue.turns), (0, "Thanks.")]
    traders = [{"personal": {"Target": price}} for price in dialogue.prices]
    return {
        "uuid": dialogue.id.removeprefix("bargain-"),
        "scenario": {"category": dialogue.category, "kbs": traders},
        "events": [{"action": "message", "agent": side, "data": text} for side, text in said],
    }


def _negotiationtom(number, dialogue):
    for index, one in enumerate(dialogue.rounds):
        turns = dialogue.turns[: one.turns]
        row = {
            "dialogue_id": f"{number}-{index}",
            "dialogue": [f"agent_{turn.speaker + 1}: {turn.text}" for turn in turns],
            "intents": [",".join(sorted(turn.intents)) for turn in turns],
        }
        for side, agent in enumerate(("agent1", "agent2")):
            order = dialogue.priorities[side]
            row[f"{agent}_desire"] = dict(zip(map(str.title, _LEVELS), order, strict=True))
            for state, ranking in (("desire", one.desires[side]), ("belief", one.beliefs[side])):
                for level, item in zip(_LEVELS, ranking or ("None",) * 3, strict=True):
                    row[f"{agent}_{state}_{level}"] = item or "Not Given"
        yield row
