"""A benchmark of Sally-Anne stories: `tomviz eval sally-anne`."""

from itertools import permutations

from tomviz.evaluation.task import TASKS, Benchmark, Case, Prompt

STORY = "Sally puts her marble in the {} and goes out. Anne moves it to the {}."


class SallyAnne(Benchmark):
    name, title = "sally-anne", "Sally and Anne"
    answer_tokens = 8

    def cases(self) -> list[Case]:
        return [story(*places) for places in permutations(["basket", "box", "drawer", "jar"], 2)]

    def is_right(self, answer: str, truth: str) -> bool:
        return answer.lower().rstrip(" .").endswith(truth)


def story(old: str, new: str) -> Case:
    name, text = f"{old}-{new}", STORY.format(old, new)
    prompts = [
        Prompt(f"{name}/belief", text, "Where will Sally look? Answer in one word."),
        Prompt(f"{name}/world", text, "Where is the marble? Answer in one word."),
    ]
    return Case(name, prompts, truths=[old, new])


TASKS.add(SallyAnne())
