"""Whether an exported control vector steers llama.cpp as its concept steers tomviz.

    python benchmarks/control_vector.py warm

It needs llama.cpp's programs on the path. Both add the vector at every token, and the figure is how
far the next token's log-probabilities move. The control adds the vector one layer higher.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.speed import llama_cpp
from tomviz.cli.output import loaded
from tomviz.concepts.result import Concept
from tomviz.concepts.vector_files import export_concept
from tomviz.core.direction import Direction
from tomviz.engine.forward import Forward, Input
from tomviz.engine.protocol import ModelSpec
from tomviz.store.catalogue import find

_PROMPTS = (
    "When she asked how my day had been, I said",
    "The longest river in Europe is",
    "You failed the exam? Well, in that case",
)


def their_logits(model: Path, prompt: str, *options: str | Path) -> np.ndarray:
    with tempfile.TemporaryDirectory() as folder:
        saving = ["--save-logits", "--logits-output-dir", folder]
        command = ["llama-debug", "-m", model, "-p", prompt, *saving, *options]
        subprocess.run(command, capture_output=True, check=True)
        return np.fromfile(Path(folder, f"llamacpp-{model.stem}.bin"), np.float32)


def main(name: str) -> None:
    concept = find(Concept, name=name)
    spec, direction = ModelSpec(concept.manifest.model.name), concept.direction
    higher = Direction({layer + 1: vector for layer, vector in direction.items()})
    with loaded(spec) as client, llama_cpp.converter(spec.name) as convert:
        if not convert:
            sys.exit("This needs llama.cpp, and a model of the Llama family.")
        model = convert(spec.dtype)
        (file := model.with_name("vector.gguf")).write_bytes(export_concept(concept, ".gguf"))
        for text in _PROMPTS:
            ids = client.tokenise([text]).ids
            given = Input(ids, variants=[[], [direction.at()], [higher.at()]])
            plain, *steered = client.forward(Forward([given], logits=True))[0].logits
            theirs = their_logits(model, text, "--control-vector", file) - their_logits(model, text)
            errors = (np.std(own - plain - theirs) / np.std(theirs) for own in steered)
            print(
                "{}: the two moves differ by {:.1%}, and with the control by {:.1%}".format(
                    text, *errors
                )
            )


if __name__ == "__main__":
    main(*sys.argv[1:])
