"""TransformerLens's own patching by layer, head and MLP, which the tests hold `model.patch` to.

It imports no tomviz. Run it with the peers' Python, which `make bench` installs:

    .venv/peers/bin/python benchmarks/lens_patching.py > tests/core/transformer_lens.json
"""

import json
from importlib.metadata import version
from itertools import product

import pandas as pd
import torch
from transformer_lens import patching
from transformer_lens.model_bridge import TransformerBridge

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
SOURCE = "The key is in the box. Ada looks for the key in the"
TARGET = "The key is in the bag. Ada looks for the key in the"
ANSWERS = (" box", " bag")
LAYERS, TOKENS = (0, 9, 20, 24, 29), (5, 6, 13)

torch.set_grad_enabled(False)
model = TransformerBridge.boot_transformers(MODEL, device="cpu", dtype=torch.float32)
source, target = (model.to_tokens(text, prepend_bos=False) for text in (SOURCE, TARGET))
first, second = map(model.to_single_token, ANSWERS)
_, cache = model.run_with_cache(source)


def log_odds(logits: torch.Tensor) -> torch.Tensor:
    return logits[0, -1, first] - logits[0, -1, second]


def patched(name: str, setter: object, axis: str, places: range | tuple[int, ...]) -> list[float]:
    index = pd.DataFrame(product(LAYERS, places), columns=["layer", axis])
    found = patching.generic_activation_patch(
        model, target, cache, log_odds, setter, name, index_df=index
    )
    return [round(own, 6) for own in found.flatten().tolist()]


by_token, by_head = patching.layer_pos_patch_setter, patching.layer_head_vector_patch_setter
recorded = {
    "transformer-lens": version("transformer-lens"),
    "model": MODEL,
    "prompts": [SOURCE, TARGET],
    "answers": ANSWERS,
    "layers": LAYERS,
    "tokens": TOKENS,
    "unedited": [round(float(log_odds(model(ids))), 6) for ids in (source, target)],
    "layer": patched("resid_post", by_token, "pos", TOKENS),
    "mlp": patched("mlp_out", by_token, "pos", TOKENS),
    "head": patched("z", by_head, "head", range(model.cfg.n_heads)),
}
print(json.dumps(recorded))
