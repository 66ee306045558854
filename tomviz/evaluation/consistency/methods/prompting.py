"""Asking a local model or a service outright, or for a chain of thought after seven examples."""

import re
from collections.abc import Sequence

from tomviz.artifacts.kinds.benchmark_run import Method
from tomviz.artifacts.kinds.scorecard import Task
from tomviz.backends import openai
from tomviz.backends.protocol import Chat
from tomviz.data.worked_examples import worked_examples
from tomviz.evaluation.consistency.cases import Case
from tomviz.evaluation.consistency.methods.interface import Bench, Candidate, Response
from tomviz.evaluation.scoring.forms import FORMS
from tomviz.evaluation.scoring.sheet import Benchmark, Prompt

_ANSWER_TOKENS = {Task.NEGOTIATIONTOM: 160, Task.FANTOM: 64}
_REASONING_TOKENS = 64
_THINK = 'Reason briefly first. Then write "Answer:" and your answer.'
_NOTE = (
    "Its seven worked examples are model-written, not the paper's. Reasoning that ends in no "
    "answer is followed by a request for one."
)
_PRESS = "Now give your answer alone, in the form that was asked for."
_MARKER = re.compile(r"\banswer[*_]*:[*_]*", re.IGNORECASE)


def prompted(bench: Bench) -> Candidate:
    request, reasons = bench.request, bench.request.method is Method.COT
    max_tokens = _ANSWER_TOKENS[request.task] + _REASONING_TOKENS * reasons

    def ask(chats: Sequence[Chat], tokens: int) -> list[str]:
        if request.service_model:
            calls = [(request.service_model, chat) for chat in chats]
            return [reply or "" for reply in openai.ask_each(calls, str)]
        return bench.client.complete(chats, tokens) if chats else []

    def respond(case: Case) -> list[Response]:
        chats = [chat_of(request.task, prompt, reasons) for prompt in case.prompts]
        replies = ask(chats, max_tokens)
        if not reasons:
            return list(map(Response, replies))
        responses = list(map(split_reasoning, replies))
        unmarked = [i for i, reply in enumerate(replies) if reply and not responses[i].answer]
        pressed = [(*chats[i], replies[i], _PRESS) for i in unmarked]
        for i, reply in zip(unmarked, ask(pressed, _ANSWER_TOKENS[request.task]), strict=True):
            responses[i] = Response(split_reasoning(reply).answer or reply, replies[i])
        return responses

    notes = [_NOTE] if reasons else []
    if not request.service_model:
        notes += [f"Its replies are cut off at {max_tokens} tokens."]
    return Candidate(respond, tuple(notes))


def chat_of(task: Task, prompt: Prompt, reasons: bool) -> Chat:
    """NegotiationToM's one long question is put once, ahead of the examples."""
    if not reasons:
        return (f"{prompt.context}\n\n{prompt.question}",)
    turns, is_form = [], task is Task.NEGOTIATIONTOM
    for one in worked_examples(task):
        answer = FORMS[Benchmark(task)].filled(one.filling) if is_form else one.answer
        turns += [f"{one.context}\n\n{one.question}".strip(), f"{one.reasoning}\nAnswer: {answer}"]
    brief = f"{prompt.question}\n{_THINK}" if is_form else _THINK
    last = prompt.context if is_form else f"{prompt.context}\n\n{prompt.question}"
    return (f"{brief}\n\n{turns[0]}", *turns[1:], last)


def split_reasoning(reply: str) -> Response:
    """Only what follows the last marker is an answer, so that a musing is never marked as one."""
    if not (markers := list(_MARKER.finditer(reply))):
        return Response("", reply)
    return Response(reply[markers[-1].end() :].strip(), reply[: markers[-1].start()].strip("* \n"))
