"""The slow, obvious way to do what tomviz does, sharing none of its code."""

from contextlib import ExitStack
from functools import partial

import numpy as np
import torch
from peft import LoraConfig, get_peft_model
from transformers import AutoConfig, AutoModelForCausalLM, AutoModelForImageTextToText

from tomviz.core.sites import Replace


class Reference:
    """A stock model with eager attention: one whole pass, and one hook, for everything."""

    def __init__(self, folder):
        sees = hasattr(AutoConfig.from_pretrained(folder), "vision_config")
        self.model = (
            (AutoModelForImageTextToText if sees else AutoModelForCausalLM)
            .from_pretrained(folder, dtype=torch.float32, attn_implementation="eager")
            .eval()
        )
        body = self.model.base_model.language_model if sees else self.model.base_model
        self.blocks = body.layers if hasattr(body, "layers") else body.h

    @torch.no_grad()
    def run(self, ids, layer, delta=0.0):
        """Block `layer`'s output at the last token, and log-probabilities after adding `delta`."""
        seen = []

        def hook(_module, _inputs, output):
            hidden = output[0] if isinstance(output, tuple) else output
            seen.append(hidden[0, -1].numpy().copy())
            hidden[0, -1] += torch.as_tensor(delta, dtype=torch.float32)

        with self.blocks[layer].register_forward_hook(hook):
            logits = self.model(torch.tensor([ids])).logits[0, -1]
        return seen[0], logits.log_softmax(-1).numpy()

    @torch.no_grad()
    def intervene(self, ids, edits, continuations, read):
        """Under the edits: the activations at `read`, each continuation's log-probability, and
        every next token's. Each continuation has a pass of its own."""
        n_layers, seen = len(self.blocks), {}

        def numbers(index, count):
            every = range(count)
            return every[index] if isinstance(index, slice) else [every[i] for i in np.ravel(index)]

        def hook(layer, _module, _inputs, output):
            hidden = (output[0] if isinstance(output, tuple) else output)[0]
            for edit in edits:
                layers = numbers(edit.site.layers, n_layers)
                tokens = numbers(edit.site.tokens, len(ids))
                if layer in layers:
                    spread = torch.tensor(edit.vectors).expand(len(layers), len(tokens), -1)
                    places = dict(zip(tokens, spread[layers.index(layer)], strict=True))
                    for token in range(len(ids), len(hidden)) if edit.onward else ():
                        places[token] = places[tokens[-1]]
                    for token, vector in places.items():
                        hidden[token] = vector + (0 if isinstance(edit, Replace) else hidden[token])
            seen[layer] = hidden[numbers(read.tokens, len(ids))].numpy()

        def after(continuation):
            logits = self.model(torch.tensor([[*ids, *continuation]]), use_cache=False).logits
            return logits[0, len(ids) - 1 :].log_softmax(-1).numpy()

        with ExitStack() as hooks:
            for layer, block in enumerate(self.blocks):
                hooks.enter_context(block.register_forward_hook(partial(hook, layer)))
            sums = [after(own)[range(len(own)), own].sum() for own in continuations]
            following = after(())[0]
        activations = np.stack(list(seen.values()))[list(numbers(read.layers, n_layers))]
        return activations, np.array(sums), following

    def steered(self, ids, steering, start):
        """Log-probabilities at every token, with `steering` added from position `start` on."""

        def add(vector, _module, _inputs, output):
            (output[0] if isinstance(output, tuple) else output)[0, start:] += torch.tensor(vector)

        with ExitStack() as hooks, torch.no_grad():
            for layer, vector in steering.items():
                hooks.enter_context(self.blocks[layer].register_forward_hook(partial(add, vector)))
            return self.model(torch.tensor([ids]), use_cache=False).logits[0].log_softmax(-1)


def with_lora(reference, weights):
    """Give a Reference a peft LoRA with those weights, and return its layers."""
    keys = sorted(key.removesuffix(".up") for key in weights if key.endswith(".up"))
    prefix = next(name for name, m in reference.model.named_modules() if m is reference.blocks)
    rank, names = weights[f"{keys[0]}.up"].shape[1], [f"{prefix}.{key}" for key in keys]
    is_conv = reference.model.config.model_type == "gpt2"
    config = LoraConfig(r=rank, lora_alpha=rank, target_modules=names, fan_in_fan_out=is_conv)
    get_peft_model(reference.model, config)
    layers = {key: reference.blocks.get_submodule(key) for key in keys}
    for key, layer in layers.items():
        layer.lora_A["default"].weight.data = weights[f"{key}.down"].float()
        layer.lora_B["default"].weight.data = weights[f"{key}.up"].float()
    return layers


def gate_lora(layers, start, strength=1.0):
    """Make peft's layers act only from position `start` on."""

    def gate(_module, _inputs, output):
        return output * strength * (torch.arange(output.shape[1]) >= start)[:, None]

    return [layer.lora_B["default"].register_forward_hook(gate) for layer in layers.values()]


def dense_ridge(x, y, penalty=1e-4):
    """The paper's equation 1 by scikit-learn, as (W, b).

    With few stories it solves the dual problem, so no rounding error leaves their span for a tiny
    α to magnify.
    """
    from sklearn.linear_model import Ridge

    return Ridge(penalty, fit_intercept=False).fit(x, y).coef_.T, np.zeros(x.shape[1])


def dense_anchored(x, y):
    """W = I + Δ from scikit-learn's ridge, with its own leave-one-out choice of λ."""
    from sklearn.linear_model import RidgeCV

    scale = np.sum((x - x.mean(0)) ** 2) / min(x.shape)
    ridge = RidgeCV(alphas=np.logspace(-4, 4, 33) * scale).fit(x, y - x)
    return np.eye(x.shape[1]) + ridge.coef_.T, ridge.intercept_


def dense_edit(w, b, x, target, alpha):
    """The minimum that the paper's equation 4 gives, by least squares, as α may be tiny."""
    price = np.sqrt(alpha) * np.eye(len(x))
    return np.linalg.lstsq(np.vstack([w.T, price]), np.concatenate([target - b, price @ x]))[0] - x
