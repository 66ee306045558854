"""Answering a Forward request by the quickest path, and from a cache where it can."""

import hashlib
import pickle
from collections.abc import Iterator, Sequence
from dataclasses import astuple
from functools import lru_cache, partial
from itertools import groupby

import numpy as np
import safetensors.numpy
import safetensors.torch
import torch
from cachetools import LRUCache

from tomviz.engine.activation_cache import ActivationCache, Caches
from tomviz.engine.forward import Cache, Forward, Outputs
from tomviz.engine.huggingface.kernels import from_halves
from tomviz.engine.huggingface.loader import Loaded
from tomviz.engine.huggingface.packed import Context, run_packed, run_unedited
from tomviz.engine.huggingface.plain import Results, run_plain
from tomviz.engine.huggingface.plan import Layout, Plan, Variant
from tomviz.engine.huggingface.prefill import Prefiller
from tomviz.engine.huggingface.recorder import Recorder
from tomviz.engine.memory import BatchSizer
from tomviz.errors import TomvizError

_ROWS = 1024  # of one pass: enough to keep its matrix products efficient
_SCORED_ROWS = 384  # of one pass, each with logits for the whole vocabulary
_SUMMED_ROWS = 16  # of logits, which then stay in the processor's cache
_KEPT_OUTPUTS = 4096  # of scores alone, so they are small. A story's trace takes about a hundred.


class Runner:
    """Texts that are too long for the prefiller to pack take the plain path."""

    def __init__(
        self,
        loaded: Loaded,
        caches: Caches,
        sizer: BatchSizer,
        prefiller: Prefiller,
        recorder: Recorder,
    ) -> None:
        self._model, self._info = loaded.model, loaded.info
        self._caches = caches
        self._sizer = sizer
        self._prefiller = prefiller
        self._recorder = recorder
        self._context = lru_cache(maxsize=4)(self._load_context)
        self._scored: LRUCache[bytes, list[Outputs]] = LRUCache(_KEPT_OUTPUTS)

    def forward(self, request: Forward) -> list[Outputs]:
        if request.cache is not Cache.PREFIX:
            return self._compute(request)
        key = hashlib.sha256(pickle.dumps(request)).digest()
        found = self._scored.get(key) or self._compute(request)
        if not any(own.activations.size or own.logits.size for own in found):
            self._scored[key] = found
        return found

    @torch.inference_mode()
    def _compute(self, request: Forward) -> list[Outputs]:
        plans = [Plan(given, request, self._model) for given in request.inputs]
        if plans and request.cache is not Cache.DISK and all(plan.only_reads for plan in plans):
            return [_only_read(own) for own in self._read(plans, request)]
        if request.cache is Cache.HALF:
            raise TomvizError("The half-precision cache serves only requests that just read.")
        shares = request.cache is Cache.DISK and not request.plain
        done = self._unedited([plan for plan in plans if shares and plan.is_unedited])
        return [done.get(plan) or self._variants(plan, request) for plan in plans]

    def _read(self, plans: Sequence[Plan], request: Forward) -> Iterator[np.ndarray]:
        """With nothing to score, a pass can end at the highest layer that is read."""
        texts = [plan.layout.texts[0] for plan in plans]
        layers = tuple(plans[0].layers.tolist())
        if request.cache is Cache.HALF:
            whole = (self._recorder.cached(ids, layers) for ids in texts)
        elif all(map(self._packs, plans)) and not request.plain:
            trie, residuals, _ = self._prefiller.read(texts, layers)
            whole = (residuals[:, path].float().numpy() for path in trie.paths)
        else:
            whole = (self._recorder.record(ids, layers).float().cpu().numpy() for ids in texts)
        return (own[:, plan.tokens] for plan, own in zip(plans, whole, strict=True))

    def _unedited(self, plans: Sequence[Plan]) -> dict[Plan, Outputs]:
        """Those that aren't in the activation cache share passes, and the prefixes in them."""
        distinct = {plan.key: plan for plan in plans}
        stored = {key: self._cache_of(p).get(self._key(key)) for key, p in distinct.items()}
        for plan, results in self._run([p for key, p in distinct.items() if not stored[key]]):
            stored[plan.key] = content = safetensors.numpy.save(vars(_summarise(plan, results)))
            self._cache_of(plan).put(self._key(plan.key), content)
        return {plan: Outputs(**safetensors.numpy.load(stored[plan.key] or b"")) for plan in plans}

    def _run(self, plans: Sequence[Plan]) -> Iterator[tuple[Plan, Results]]:
        """Each plan with its unedited results, in any order."""
        yield from ((p, run_plain(self._model, p, [])) for p in plans if not self._packs(p))
        waiting = list(filter(self._packs, plans))
        while waiting:
            layouts = [plan.layout for plan in waiting]
            for unedited in self._sizer.fit(_ROWS, partial(run_unedited, self._model, layouts)):
                plan = waiting.pop(0)
                if plan.given.keep_context:
                    self._store_context(plan.layout, unedited.context())
                yield plan, Results(plan.read(unedited.residuals)[None], unedited.logits[None])

    def _variants(self, plan: Plan, request: Forward) -> Outputs:
        """Variants that start at the same token share passes."""
        layout, packs = plan.layout, self._packs(plan) and not request.plain
        order = sorted(range(len(plan.variants)), key=lambda i: plan.variants[i][:2])

        def run(variants: Sequence[Variant], batch: slice) -> Outputs:
            if packs:
                context = self._context(layout, request.cache)
                with from_halves(self._model):
                    results = run_packed(self._model, plan, variants[batch], context)
            else:
                results = run_plain(self._model, plan, variants[batch])
            return Outputs(*(own[1:] for own in vars(_summarise(plan, results)).values()))

        batches: list[Outputs] = []
        for token, group in groupby((plan.variants[i] for i in order), lambda one: one.token):
            variants, n = list(group), layout.n_rows
            size = min(_ROWS // (n - token), _SCORED_ROWS // (n - layout.last))
            batches += self._sizer.batches(len(variants), size, partial(run, variants))
        columns = zip(*(vars(batch).values() for batch in batches), strict=True)
        return Outputs(*(np.concatenate(column)[np.argsort(order)] for column in columns))

    def _load_context(self, layout: Layout, cache: Cache) -> Context:
        if cache is Cache.PREFIX:
            layers = tuple(range(self._info.n_layers))
            _, residuals, states = self._prefiller.read(layout.texts, layers)
            past = torch.stack([states[at][:, :, : layout.last].cpu() for at in layers], dim=1)
            return Context(residuals[:, layout.first :], *past)
        if content := self._caches.contexts.get(self._key(astuple(layout))):
            return Context(**safetensors.torch.load(content))
        context = run_unedited(self._model, [layout], _ROWS)[0].context()
        self._store_context(layout, context)
        return context

    def _store_context(self, layout: Layout, context: Context) -> None:
        self._caches.contexts.put(self._key(astuple(layout)), safetensors.torch.save(vars(context)))

    def _cache_of(self, plan: Plan) -> ActivationCache:
        return self._caches.contexts if len(plan.tokens) > 1 else self._caches.readings

    def _key(self, content: object) -> object:
        return astuple(self._info), "forward", content

    def _packs(self, plan: Plan) -> bool:
        return plan.can_pack and self._prefiller.packs(max(map(len, plan.layout.texts)))


def _summarise(plan: Plan, results: Results) -> Outputs:
    """Keep of the logits only what was asked for. The unedited prompt still has the first row."""
    continuations, kept = plan.given.continuations, []
    tokens = [token for own in continuations for token in own]
    for logits in results.logits.split(max(_SUMMED_ROWS // results.logits.shape[1], 1)):
        logprobs = logits.log_softmax(-1, dtype=torch.float32)
        first = logprobs[:, 0]
        top = first.max(-1, keepdim=True) if plan.top_k == 1 else first.topk(plan.top_k)  # quicker
        kept.append((logprobs[:, plan.predicting, tokens], top.indices, top.values))
    each, ids, tops = (torch.cat(own).cpu().numpy() for own in zip(*kept, strict=True))
    sums = np.add.reduceat(each, np.cumsum([0, *map(len, continuations)])[:-1], axis=1)
    unedited, wanted = sums[:1].repeat(len(sums), 0), None if plan.keeps_logits else 0
    following = results.logits[:, 0, :wanted].float().cpu().numpy().copy()
    return Outputs(results.activations.numpy(), sums, unedited, ids, tops, following)


def _only_read(activations: np.ndarray) -> Outputs:
    none = np.empty((1, 0), np.float32)
    return Outputs(activations[None], none, none, none.astype(int), none, none)
