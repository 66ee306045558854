"""What a loaded model and the torch under it can and can't do, in sentences."""

from collections.abc import Iterator

import torch

from tomviz.engine.huggingface import prompts, support
from tomviz.engine.huggingface.loader import Loaded
from tomviz.engine.protocol import Check


def examine(loaded: Loaded) -> list[Check]:
    return [*_running(loaded), _template(loaded), *_paths(loaded)]


def _running(loaded: Loaded) -> Iterator[Check]:
    model, info = loaded.model, loaded.info
    size = f"{info.n_layers} layers of width {info.width}, in {info.dtype}"
    yield Check("Model", True, f"{info.short_name} loads, with {size}.")
    devices = sorted({weight.device.type for weight in model.parameters()})
    if "meta" in devices:
        advice = "Choose a smaller model or --dtype, or close other programs."
        yield Check("Device", False, f"Some weights stay on disk, which is very slow. {advice}")
    else:
        yield Check("Device", True, f"torch {torch.__version__} runs it on {', '.join(devices)}.")
    if (most := support.max_tokens(model)) < torch.inf:
        stated = model.config.get_text_config().max_position_embeddings
        why = f" It states {stated:,}, but rescales its positions for more." * (stated > most)
        yield Check("Length", True, f"It is given up to {most:,} tokens.{why}")


def _template(loaded: Loaded) -> Check:
    tokenizer = loaded.tokenizer
    if not tokenizer.chat_template:
        plain = f"It has none, so each question is plain text that ends in {prompts.CUE!r}."
        return Check("Chat template", False, f"{plain} A base model may ignore instructions.")
    notes = [f"A reply ends at any of its {len(loaded.stop_tokens)} control tokens."]
    if "strftime_now" in tokenizer.get_chat_template():
        notes.append("It asks for the date, and is always told the same one.")
    if reasons := prompts.past_reasoning(tokenizer):
        notes.append("It would reason first. tomviz skips that, so it may do worse than usual.")
    return Check("Chat template", not reasons, " ".join(notes))


def _paths(loaded: Loaded) -> Iterator[Check]:
    if why := support.why_not_packed(loaded.model):
        yield Check("Fast path", False, f"Results are right, but slow to come, because {why}.")
    else:
        most = support.packed_tokens(loaded.model)
        limit = f", for texts within its window of {most:,} tokens" * (most < torch.inf)
        yield Check("Fast path", True, f"Edits and replies share passes{limit}.")
    why = support.why_not_masked(loaded.model)
    yield Check(
        "LatentQA and teaching", not why, f"Neither runs, because {why}." if why else "Both run."
    )
