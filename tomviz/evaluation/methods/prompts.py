"""Asking a local model or a service outright, or for a chain of thought."""

import re
from collections.abc import Sequence

from tomviz.engine import service
from tomviz.engine.protocol import Conversation
from tomviz.evaluation.method import METHODS, Answerer, Evaluation, Method
from tomviz.evaluation.task import Benchmark, Case, Prompt, Response, WorkedExample

_REASONING_TOKENS = 64
_THINK = 'Reason briefly first. Then write "Answer:" and your answer.'
_EXAMPLES = "Its seven worked examples are model-written, not the paper's. "
_PRESSED = "Reasoning that ends in no answer is followed by a request for one."
_PRESS = "Now give your answer alone, in the form that was asked for."
_MARKER = re.compile(r"\banswer[*_]*:[*_]*", re.IGNORECASE)


class Direct(Method):
    name, title, order = "direct", "Direct prompting", 4
    options = ("service_model",)

    def answerer(self, task: Benchmark, evaluation: Evaluation) -> Answerer:
        def respond(case: Case) -> list[Response]:
            chats = list(map(asked_outright, case.prompts))
            return list(map(Response, _ask(evaluation, chats, task.answer_tokens)))

        return Answerer(respond, _on_length(evaluation, task.answer_tokens))


class ChainOfThought(Method):
    name, title, order = "cot", "Chain of thought", 5
    options = ("service_model",)

    def answerer(self, task: Benchmark, evaluation: Evaluation) -> Answerer:
        examples, max_tokens = task.examples(), task.answer_tokens + _REASONING_TOKENS

        def respond(case: Case) -> list[Response]:
            chats = [_after(examples, prompt) for prompt in case.prompts]
            replies = _ask(evaluation, chats, max_tokens)
            responses = list(map(split_reasoning, replies))
            unmarked = [i for i, reply in enumerate(replies) if reply and not responses[i].answer]
            pressed = [(*chats[i], replies[i], _PRESS) for i in unmarked]
            for i, reply in zip(
                unmarked, _ask(evaluation, pressed, task.answer_tokens), strict=True
            ):
                responses[i] = Response(split_reasoning(reply).answer or reply, replies[i])
            return responses

        note = _EXAMPLES * bool(examples) + _PRESSED
        return Answerer(respond, [note, *_on_length(evaluation, max_tokens)])


def asked_outright(prompt: Prompt) -> Conversation:
    return (f"{prompt.context}\n\n{prompt.question}",)


def _after(examples: Sequence[WorkedExample], prompt: Prompt) -> Conversation:
    """Examples with no question of their own share the prompt's, which is put once, ahead."""
    turns, is_shared = [], any(not one.question for one in examples)
    for one in examples:
        turns += [
            f"{one.context}\n\n{one.question}".strip(),
            f"{one.reasoning}\nAnswer: {one.answer}",
        ]
    turns += [prompt.context] if is_shared else asked_outright(prompt)
    brief = f"{prompt.question}\n{_THINK}" if is_shared else _THINK
    return (f"{brief}\n\n{turns[0]}", *turns[1:])


def _ask(evaluation: Evaluation, chats: Sequence[Conversation], max_tokens: int) -> list[str]:
    if remote := evaluation.request.service_model:
        # The model's own refusal is a wrong answer. A failed request is none, and ends the run.
        replies = service.ask_each([(remote, chat) for chat in chats], str, service.RefusalError)
        return [reply or "" for reply in replies]
    return evaluation.run.client.complete(chats, max_tokens) if chats else []


def _on_length(evaluation: Evaluation, max_tokens: int) -> list[str]:
    return [f"Its replies are cut off at {max_tokens} tokens."] * evaluation.request.is_local


def split_reasoning(reply: str) -> Response:
    """Only what follows the last marker is an answer, so that a musing is never marked as one."""
    if not (markers := list(_MARKER.finditer(reply))):
        return Response("", reply)
    return Response(reply[markers[-1].end() :].strip(), reply[: markers[-1].start()].strip("* \n"))


METHODS.add(Direct())
METHODS.add(ChainOfThought())
