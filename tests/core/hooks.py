"""Heads, MLPs and attention by plain hooks on a stock model, each module named by hand."""

from contextlib import ExitStack

import torch

from tests.reference import Reference

_LLAMA = {"head": "self_attn.o_proj", "mlp": "mlp", "attention": "self_attn"}
_MODULES = {
    "gpt2": {"head": "attn.c_proj", "mlp": "mlp", "attention": "attn"},
    "bloom": {
        "head": "self_attention.dense",
        "mlp": "mlp.dense_4h_to_h",
        "attention": "self_attention",
    },
    "lfm2": _LLAMA | {"head": "self_attn.out_proj", "mlp": "feed_forward"},
    "granitemoehybrid": _LLAMA | {"mlp": "shared_mlp"},
}
HEADS = 4


class Hooked(Reference):
    def module(self, part, layer):
        names = _MODULES.get(self.model.config.model_type, _LLAMA) | {"layer": ""}
        return self.blocks[layer].get_submodule(names[part])

    def hook(self, part, layer, change):
        """`change` is given a view to write in: [tokens, width], or [tokens, heads, head width]."""

        def before(_module, inputs):
            heads = inputs[0].clone()
            change(heads[0].unflatten(-1, (HEADS, -1)))
            return heads

        def after(_module, _inputs, output):
            change((output[0] if isinstance(output, tuple) else output)[0])

        module = self.module(part, layer)
        if part == "head":
            return module.register_forward_pre_hook(before)
        return module.register_forward_hook(after)

    def mask(self, layer, head, token, keys):
        """Hide those keys from one head's token, before the softmax."""

        def before(_module, args, kwargs):
            mask = kwargs["attention_mask"].repeat(1, HEADS, 1, 1)
            mask[0, head, token, keys] = -torch.inf
            return args, kwargs | {"attention_mask": mask}

        return self.module("attention", layer).register_forward_pre_hook(before, with_kwargs=True)

    @torch.no_grad()
    def logits(self, ids):
        return self.model(torch.tensor([ids]), use_cache=False).logits[0]

    def read(self, ids, part, layer):
        seen = []
        with self.hook(part, layer, lambda found: seen.append(found.clone())):
            self.logits(ids)
        return seen[0]

    def pattern(self, ids, layer):
        """[heads, tokens, keys]"""
        seen, module = [], self.module("attention", layer)
        with module.register_forward_hook(lambda _m, _i, output: seen.append(output[1][0])):
            self.logits(ids)
        return seen[0]

    def scores(self, ids, answers, *hooks):
        with ExitStack() as stack:
            for hook in hooks:
                stack.enter_context(hook)
            passes = [self.logits([*ids, *own])[len(ids) - 1 :].log_softmax(-1) for own in answers]
        spelled = zip(passes, answers, strict=True)
        return [float(found[range(len(own)), own].sum()) for found, own in spelled]
