"""The commands that make a concept, look after it, and steer a reply by it."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from tomviz.cli import agent_options, options
from tomviz.cli.output import emit, loaded, showing_progress
from tomviz.concepts import activations, collection, drafting, steering, vector_files
from tomviz.concepts.activations import Pooling
from tomviz.concepts.pairs import read_contrasts
from tomviz.concepts.result import Concept
from tomviz.concepts.run import ConceptRequest, Method, fit_concept, name_for
from tomviz.concepts.trials import questions_in
from tomviz.data.files import existing_file, read_bytes
from tomviz.engine.protocol import DEFAULT_MODEL, Dtype, ModelSpec
from tomviz.engine.subject import subject
from tomviz.errors import TomvizError
from tomviz.storage import write_atomically
from tomviz.store.catalogue import all_results

Greedy = Annotated[bool, Option("--greedy", help="Always take the likeliest token.")]


def concept(
    source: Annotated[
        str,
        Argument(help="A file of pairs to fit, a vector's file to import, or a concept's name."),
    ],
    name: Annotated[str, Option(help="What to call it. By default, what its file says.")] = "",
    method: Annotated[Method | None, Option(case_sensitive=False)] = None,
    tokens: Annotated[Pooling | None, Option(case_sensitive=False)] = None,
    positive: Annotated[
        str | None, Option(help="The label, or the column, whose texts have the concept.")
    ] = None,
    scale: Annotated[float | None, Option(help="What to multiply an imported vector by.")] = None,
    layer: Annotated[int | None, Option(min=0, help="To steer at, in place of choosing.")] = None,
    prompt: Annotated[
        list[str] | None,
        Option(help="One of your own to try it on, as `question | right word`. May be repeated."),
    ] = None,
    greedy: Greedy = False,
    draft: Annotated[
        Path | None, Option(help="Have the model draft pairs from a description, into this file.")
    ] = None,
    score: Annotated[str | None, Option(help="A text for its probe to read.")] = None,
    save: Annotated[Path | None, Option(help="A .zip, .safetensors or .gguf file.")] = None,
    delete: Annotated[bool, Option("--delete", help="Remove it from your results.")] = False,
    model: options.Model = DEFAULT_MODEL,
    adapter: options.Adapter = None,
    dtype: options.Precision = Dtype.FLOAT32,
    json: options.Json = False,
) -> None:
    """Fit a probe and a steering vector on contrast pairs, and report whether they work."""
    spec, suffix = subject(model, dtype, adapter), Path(source).suffix.lower()
    if delete:
        collection.delete(gone := collection.find_concept(source, spec.name, all_results()))
        return emit(json, {"deleted": gone.id}, [f"Deleted {gone.id}."])
    if draft:
        return _draft(spec, source, draft, json)
    if save:
        vector_files.check_suffix(save.suffix)
    is_path = collection.is_path(source)
    is_vector = is_path and suffix in vector_files.SUFFIXES
    vector_files.check_settings(is_vector, positive, scale)
    if is_vector:
        content = read_bytes(existing_file(source), vector_files.MAX_BYTES)
        with loaded(spec) as client:
            found = vector_files.import_concept(source, content, client, name, scale)
    elif is_path or method or tokens or positive or prompt or greedy or layer is not None:
        contrasts = read_contrasts(source, positive)
        called = collection.checked_name(name or name_for(contrasts, source))
        asked = layer, greedy, questions_in(prompt or ())
        settings = (method or Method.LIKELIHOOD, tokens or Pooling.MEAN, *asked)
        found = _fit(ConceptRequest(called, spec, contrasts, Path(source).name, *settings))
    else:
        found = collection.find_concept(source, spec.name, all_results())
        found = collection.renamed(found, name) if name else found
    if save:
        write_atomically(save.absolute(), vector_files.export_concept(found, save.suffix))
    if score is None:
        return emit(json, *found.report.summary())
    with loaded(spec) as client:
        chance, each = (
            activations.score(client, found, score),
            activations.by_token(client, found, score),
        )
    lines = [f"{found.manifest.name}: {chance:.0%}", each.round(2).to_string(index=False)]
    return emit(json, {"score": chance, "tokens": each.to_dict("records")}, lines)


def _draft(spec: ModelSpec, description: str, path: Path, json: bool) -> None:
    drafting.sides_of(description)
    if path.exists():
        raise TomvizError(f"{path} is there already, and may hold your edits. Name another file.")
    with loaded(spec) as client:
        drafted = drafting.draft_pairs(client, description)
    write_atomically(path.absolute(), (typed := drafting.as_typed(drafted)).encode())
    emit(json, drafted.pairs, [typed, f"Read and edit them, and then run `tomviz concept {path}`."])


def _fit(request: ConceptRequest) -> Concept:
    for note in request.contrasts.notes:
        print(note, file=sys.stderr)
    with loaded(request.model) as client, showing_progress() as watch:
        return fit_concept(client, request, watch)


def generate(
    prompt: Annotated[str, Argument(help="What you say to the model.")],
    steer: options.Steer = None,
    max_tokens: Annotated[
        int | None,
        Option(min=1, max=steering.MOST_TOKENS, help="By default, a few whole sentences."),
    ] = None,
    greedy: Greedy = False,
    seed: Annotated[int, Option(min=0, max=2**32 - 1)] = 0,
    model: options.Model = DEFAULT_MODEL,
    adapter: options.Adapter = None,
    dtype: options.Precision = Dtype.FLOAT32,
    json: options.Json = False,
) -> None:
    """The model's reply, steered by concepts, beside its plain reply and a random direction's."""
    spec = subject(model, dtype, adapter)
    strengths = agent_options.strengths_of(steer or (), spec.name, all_results())
    with loaded(spec) as client:
        branches = steering.branches_for((prompt,), steering.steering_for(client, strengths), seed)
        replies = steering.reply(client, list(branches.values()), max_tokens, greedy=greedy)
    texts = {edit: reply.text for edit, reply in zip(branches, replies, strict=True)}
    emit(json, texts, [f"{edit + ':':9}{text}" for edit, text in texts.items()])
