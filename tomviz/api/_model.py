"""A loaded model, and all that can be asked of it."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Self, overload

import numpy as np
import pandas as pd

from tomviz.api._activations import Activations, read_texts
from tomviz.api._arguments import check_counts, checked, checked_seed, one_of, typed
from tomviz.api._beliefs import Beliefs
from tomviz.api._chat import Chat, ask_decoder, dialogues_in, open_chat, retold
from tomviz.api._concept import (
    Concept,
    ConceptSource,
    Conversation,
    Steer,
    concept_from,
    strengths_of,
)
from tomviz.api._result import Result
from tomviz.api._run import (
    Edits,
    Patching,
    Prompt,
    Run,
    checked_prompt,
    patch,
    run,
    summed_directions,
)
from tomviz.api._study import Accuracy, Study, Trace
from tomviz.belief.accuracy.run import AccuracyRequest, run_accuracy
from tomviz.belief.endings import endings_of
from tomviz.belief.lines.passage import Passage
from tomviz.belief.lines.proposal import propose
from tomviz.belief.lines.result import follow
from tomviz.belief.lines.topic import About, Topic
from tomviz.belief.readouts import READOUTS
from tomviz.belief.request import checked_layers, parse_layers
from tomviz.belief.rewrite.rewriters import rewrite_story
from tomviz.belief.stories import sources
from tomviz.belief.stories.story import Condition, Story, StorySet
from tomviz.belief.study import live
from tomviz.belief.study.estimates import checked_projection
from tomviz.belief.study.result import Pairs
from tomviz.belief.study.run import StudyRequest, parse_alphas, run_study
from tomviz.belief.survey import answers_of, pose_somehow, view_stories
from tomviz.belief.switch.report import flip_rates
from tomviz.belief.switch.run import LEARNED, SwitchRequest, find_switch, run_switch
from tomviz.belief.switch.steerer import push_story
from tomviz.belief.teaching.run import BeliefRequest, train_belief
from tomviz.belief.trace.patches import Patcher
from tomviz.belief.trace.run import TraceRequest, run_trace
from tomviz.belief.trace.story import trace_story
from tomviz.concepts import steering
from tomviz.concepts.activations import Pooling
from tomviz.concepts.drafting import draft_pairs
from tomviz.concepts.run import Method
from tomviz.concepts.trials import questions_in
from tomviz.core.direction import Direction
from tomviz.core.patching import Tokens
from tomviz.core.sites import EVERY, Index, Site
from tomviz.doctor import checks_of
from tomviz.engine.adapter import export_adapter
from tomviz.engine.client import Client
from tomviz.engine.protocol import DEFAULT_MODEL, Branch, Dtype, messages_of
from tomviz.engine.subject import subject
from tomviz.engine.supervisor import Worker
from tomviz.errors import TomvizError
from tomviz.evaluation.judge import run as judging
from tomviz.evaluation.judge.run import PER_LABEL, JudgeRequest
from tomviz.evaluation.method import METHODS
from tomviz.evaluation.request import EvalRequest
from tomviz.evaluation.run import check_ready, evaluate
from tomviz.evaluation.task import TASKS
from tomviz.negotiation.dialogues.dialogue import Split
from tomviz.negotiation.latentqa.aims import aim_of
from tomviz.negotiation.parts.run import Trainable, requests_for, train
from tomviz.negotiation.probes.reader import read_all
from tomviz.negotiation.scenarios.builtin import DEFAULT_SCENARIO
from tomviz.negotiation.scenarios.definitions import find_scenario
from tomviz.negotiation.teaching.run import NegotiatorRequest, train_negotiator
from tomviz.negotiation.tournament.run import GAMES, TournamentRequest, run_tournament
from tomviz.negotiation.ultimatum.run import PEOPLE, UltimatumRequest, run_ultimatums
from tomviz.store import catalogue
from tomviz.store import result as stored
from tomviz.store.catalogue import find

Stories = str | Path | Sequence[Story]


def _source(stories: Stories, condition: Condition = Condition.FORWARD_BELIEF) -> str:
    if isinstance(stories, str | Path):
        return str(stories)
    return str(sources.keep_stories(StorySet("stories", condition, checked(stories))))


def _readout(name: str | None) -> str | None:
    return None if name is None else READOUTS.find(name).name


def _layers(layers: Iterable[int]) -> tuple[int, ...] | None:
    return parse_layers(",".join(map(str, layers)))


@typed
class Model:
    """A model in a process of its own, or on a Ray cluster. Close it, or use it in a `with`.

    With `adapter="belief"`, it is the model that was taught on belief stories. `adapter` may also
    be a PEFT LoRA's folder. `device` is one such as "cpu" or "cuda:1", and `revision` is a branch,
    tag or commit on the Hub.
    """

    def __init__(
        self,
        name: str | Path = DEFAULT_MODEL,
        *,
        dtype: str = "float32",
        ray: str | None = None,
        adapter: str | Path | None = None,
        device: str | None = None,
        revision: str | None = None,
    ) -> None:
        spec = subject(str(name), one_of(Dtype, dtype), None if adapter is None else str(adapter))
        settings = {"TOMVIZ_DEVICE": device, "TOMVIZ_REVISION": revision}
        self._worker = Worker(spec, True, ray, **{n: str(s) for n, s in settings.items() if s})
        self._client = Client(self._worker)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_exception: object) -> None:
        self.close()

    def close(self) -> None:
        self._worker.close()

    def doctor(self) -> pd.DataFrame:
        """What this machine and this model can and can't do, by topic."""
        return pd.DataFrame(map(asdict, checks_of(self._worker))).set_index("topic")

    def prompt(
        self, story: Story | Prompt, ending: str = "missed", *, readout: str = "answers"
    ) -> str:
        """The exact text that the model reads for a story, or for a list of messages.

        A story has its "missed" or its "noticed" ending, and stops where its answers part.
        """
        if not isinstance(story, Story):
            return self._client.spell([checked_prompt(story)])[0].text
        endings = endings_of(self._client, checked([story])[0], READOUTS.find(readout).name)
        if ending not in endings:
            raise TomvizError(f"{story.id} has no ending {ending!r}, only {' and '.join(endings)}.")
        return endings[ending].prompt.text

    def run(
        self,
        prompts: Prompt | Iterable[Prompt],
        *,
        edits: Edits = (),
        read: Site | None = None,
        answers: str | Iterable[str] = (),
        seed: int = 0,
    ) -> Run:
        """Make the edits together, read one site, and score the answers beside a control.

        A text is read just as it is, and a list of messages goes through the chat template.
        """
        return run(self._client, prompts, edits, read, answers, checked_seed(seed))

    def patch(
        self,
        source: Prompt,
        target: Prompt,
        answers: Iterable[str],
        by: str = "layer",
        *,
        layers: Index = EVERY,
        tokens: Tokens | None = None,
        spans: Iterable[tuple[Tokens, Tokens]] | None = None,
    ) -> Patching:
        """Put the source's activations into the target's pass, by "layer", "head" or "mlp".

        `answers` are the source's and the target's. The prompts' shared start is paired token by
        token and the rest from the end, unless `spans` pairs the source's words with the target's.
        """
        return patch(self._client, (source, target), answers, by, layers, tokens, spans)

    def beliefs(
        self,
        passage: str,
        people: str | Iterable[str] | None = None,
        thing: str | None = None,
        places: str | Iterable[str] | None = None,
        *,
        about: str = "place",
    ) -> Beliefs:
        """What it takes each person to believe, and what it takes to be true, after each sentence.

        It proposes whatever you leave out. With `about` as "contents" or "state", give the thing,
        and as `places` what may be in it or how it may be.
        """
        told = Passage.of(passage)
        given = Topic.of(told, people, thing, places, one_of(About, about))
        return Beliefs(follow(self._client, told, propose(self._client, told, given)))

    def study(
        self,
        stories: Stories,
        *,
        limit: int | None = None,
        layers: Iterable[int] = (),
        condition: str = "forward-belief",
        readout: str | None = None,
        service_model: str | None = None,
        seed: int = 0,
        alphas: Iterable[float] = (),
    ) -> Study:
        """Run the study, by default at every layer. It resumes if it was stopped."""
        asked, chosen = one_of(Condition, condition), _layers(layers)
        common = (_source(stories, asked), self._worker.spec, limit, _readout(readout))
        grid = parse_alphas(",".join(map(str, alphas)))
        request = StudyRequest(*common, asked, chosen, service_model, seed, grid)
        return Study(run_study(request, self._worker))

    def accuracy(
        self, stories: Stories, *, limit: int | None = None, readout: str | None = None
    ) -> Accuracy:
        """Its answer to each version of each story, in every condition that the stories have."""
        request = AccuracyRequest(_source(stories), self._worker.spec, limit, _readout(readout))
        return Accuracy(run_accuracy(request, self._worker))

    @overload
    def activations(self, story: Story) -> dict[str, np.ndarray]: ...

    @overload
    def activations(
        self,
        story: str | Sequence[str],
        *,
        layers: Iterable[int] = (),
        tokens: str | Sequence[int] = "all",
        labels: Sequence[object] | None = None,
    ) -> Activations: ...

    def activations(
        self,
        story: Story | str | Sequence[str],
        *,
        layers: Iterable[int] = (),
        tokens: str | Sequence[int] = "all",
        labels: Sequence[object] | None = None,
    ) -> dict[str, np.ndarray] | Activations:
        """Of any texts, by default at every layer and token.

        A story gives each version's last token, [layers, width], with the answer as a sentence to
        complete.
        """
        if not isinstance(story, Story):
            model = self._client.ready.model
            chosen = checked_layers(_layers(layers), model.n_layers, model.name)
            texts = [story] if isinstance(story, str) else story
            return read_texts(self._client, texts, chosen, tokens, labels)
        (story,) = checked([story])
        posed = pose_somehow(self._client, story, rewrite_story(story), "completion")
        (views,) = view_stories(self._client, [posed])
        return {str(version): view.residuals for version, view in views.items()}

    def answers(self, story: Story, *, readout: str = "answers") -> pd.DataFrame:
        """For each version of the story, each answer's probability, and whether it is `right`."""
        (story,) = checked([story])
        posed = pose_somehow(self._client, story, rewrite_story(story), READOUTS.find(readout).name)
        rows = {
            str(version): dict(zip(("p_noticed", "p_missed", "p_other"), chances, strict=False))
            | {"right": version.is_right(*chances)}
            for version, chances in answers_of(view_stories(self._client, [posed])[0]).items()
        }
        return pd.DataFrame.from_dict(rows, orient="index").rename_axis("version")

    def flip_map(self, story: Story, study: Study, *, kind: str = "anchored") -> pd.DataFrame:
        """The edit and its control at each layer and α, by projections that never saw the story."""
        own, story = study._whole, checked([story])[0]
        kind, pairs = checked_projection(own, kind), self._pairs(study, live.mapped_layers(own))
        return live.flip_map(own, self._client, story, kind, pairs).rows

    def edit(
        self,
        story: Story,
        study: Study,
        *,
        layer: int | None = None,
        alpha: float | None = None,
        kind: str = "anchored",
    ) -> pd.DataFrame:
        """A row for each edit and control at one setting, by default the study's headline one."""
        own, story = study._whole, checked([story])[0]
        layer, alpha = live.checked_setting(
            own, kind := checked_projection(own, kind), layer, alpha
        )
        pairs = self._pairs(study, [layer])[layer]
        curve = live.edit_curve(own, self._client, story, kind, layer, pairs, [alpha])
        return curve.rows.set_index("edit")

    def teach(self, *, steps: int | None = None, rank: int | None = None) -> str:
        """Train an adapter on belief stories, and return its id, which `Model` takes."""
        check_counts(steps=steps, rank=rank)
        return train_belief(BeliefRequest(self._worker.spec, steps, rank), self._worker).id

    def trace(
        self,
        story: Story,
        *,
        layers: Iterable[int] = (),
        readout: str = "answers",
        exact: bool = False,
    ) -> Trace:
        """Patch each word and head, from the story's `noticed` ending into its `missed` one.

        The patches that do little are only estimated, unless you ask for them to be `exact`.
        """
        story, model = checked([story])[0], self._client.ready.model
        chosen = checked_layers(_layers(layers), model.n_layers, model.name)
        patcher = Patcher(self._client, story, READOUTS.find(readout).name)
        *_, whole = trace_story(patcher, chosen, exact)
        return Trace(whole)

    def trace_all(
        self, stories: Stories, *, limit: int | None = None, layers: Iterable[int] = ()
    ) -> dict[str, pd.DataFrame]:
        """The "patches" by story part, the "heads", "stories", "lens" and "probes", as tables."""
        request = TraceRequest(_source(stories), self._worker.spec, limit, layers=_layers(layers))
        return run_trace(request, self._worker).frames

    def switch(
        self, stories: Stories, *, limit: int | None = None, learn: int = LEARNED
    ) -> pd.DataFrame:
        """Learn the "knows it" direction, and count its flips and its controls' on these."""
        request = SwitchRequest(_source(stories), self._worker.spec, limit, learn=learn)
        return flip_rates(run_switch(request, self._worker)).copy()

    def push(
        self, story: Story, push: float = 1.0, *, ending: str = "missed", person: str | None = None
    ) -> pd.DataFrame:
        """Add that direction wherever a person is named, beside its controls.

        Below 0 is toward not knowing. `person` is by default the story's protagonist.
        """
        switch = find_switch(self._worker.spec, catalogue.all_results())
        rows = push_story(switch, self._client, checked([story])[0], ending, [push], person)
        return rows.set_index("edit")

    def concept(
        self,
        pairs: ConceptSource,
        *,
        name: str | None = None,
        method: str = "likelihood",
        tokens: str = "mean",
        positive: str | None = None,
        scale: float | None = None,
        layer: int | None = None,
        greedy: bool = False,
        prompts: Sequence[str] = (),
    ) -> Concept:
        """Fit one on (positive, negative) texts, each with a prompt if it has one, or their file.

        `positive` names the file's label or column that has the concept. Given a vector's file it
        imports that, times `scale`, and given a name it opens a concept that you have. It is tried
        on your `prompts`, each of which may end in `|` and a word that a right answer has.
        """
        asked = questions_in([prompts] if isinstance(prompts, str) else prompts)
        settings = one_of(Method, method), one_of(Pooling, tokens), layer, greedy, asked
        return Concept(
            self._client, concept_from(self._client, pairs, name, positive, scale, settings)
        )

    def draft_pairs(self, description: str) -> list[tuple[str, str]]:
        """Pairs for `concept`, from words such as "formal, not casual". Edit them first."""
        return [
            (own.positive, own.negative) for own in draft_pairs(self._client, description).pairs
        ]

    def combine(self, steer: Steer, name: str) -> Concept:
        """One concept whose vectors are the sum of these, each at its strength."""
        return Concept(
            self._client, steering.combined(self._client, strengths_of(self._client, steer), name)
        )

    def generate(
        self,
        prompt: Prompt,
        *,
        steer: Steer | None = None,
        edits: Edits = (),
        max_tokens: int | None = None,
        seed: int = 0,
        greedy: bool = False,
    ) -> str:
        """Its reply to a user's turn, or to a list of messages.

        `steer` gives concepts' strengths, from −3 to 3, and they act on the reply. `edits` are
        Directions, which act on every token. With no `max_tokens`, it stops after a few sentences.
        """
        if isinstance(steer, Direction):
            raise TomvizError("`steer` takes concepts. Give a Direction as one of the `edits`.")
        concepts = steering.steering_for(self._client, strengths_of(self._client, steer))
        direction = summed_directions(self._client, edits)
        messages = messages_of((prompt,)) if isinstance(prompt, str) else prompt
        (text,) = self._client.spell([checked_prompt(messages)])
        branch = Branch((text.text,), checked_seed(seed), is_chat=True, ids=text.ids)
        branch = replace(
            branch, steering=Direction(concepts) + direction, prompt_steering=direction
        )
        return steering.reply(self._client, [branch], max_tokens, greedy=greedy)[0].text

    def conversation(self) -> Conversation:
        """A free talk, which concepts steer, beside the plain model and a random direction."""
        return Conversation(self._client)

    def export_adapter(self, name: str, folder: str | Path) -> None:
        """Save the belief adapter, agent or adapter whose id contains `name` as a PEFT folder."""
        export_adapter(self._client, find(stored.Result, name=name), Path(folder).expanduser())

    def read(
        self,
        transcripts: str | Path,
        *,
        scenario: str | Path | None = None,
        dialogue: str | None = None,
        seen_by: str | None = None,
    ) -> pd.DataFrame:
        """What the probes read in each speaker, after each turn of each dialogue in a file or set.

        `dialogue` is one's id. `seen_by` names a speaker, who is then "You", and the other "Them".
        """
        found = dialogues_in(transcripts, dialogue, scenario)
        told = [one if seen_by is None else retold(one, seen_by) for one in found]
        return read_all(self._client, told, catalogue.all_results())

    def ask(
        self,
        transcripts: str | Path,
        question: str,
        *,
        scenario: str | Path | None = None,
        dialogue: str | None = None,
        turns: int | None = None,
        layer: int | None = None,
    ) -> dict[str, str]:
        """LatentQA's answer from the dialogue's "own" activations, an "other"'s, and "none".

        It is about the first dialogue unless you give an id, after all its turns or that many.
        """
        first, *_ = dialogues_in(transcripts, dialogue, scenario)
        return ask_decoder(self._client, first, question, turns, layer)

    def chat(
        self,
        saved: str | Path | None = None,
        *,
        seed: int = 0,
        agent: str | None = None,
        scenario: str | Path = DEFAULT_SCENARIO.name,
        short: bool = False,
    ) -> Chat:
        """A new game, or one that was saved here or in the dashboard. `agent` is part of an id.

        `scenario` is a name, such as "bargain", or the path of a TOML file that defines one.
        A `short` game has a few turns of talk, and then one offer to take or leave.
        """
        return open_chat(self._worker, saved, seed, agent, str(scenario), short)

    def train(
        self,
        part: str | None = None,
        *,
        scenario: str | Path = DEFAULT_SCENARIO.name,
        limit: int | None = None,
        steps: int | None = None,
        rank: int | None = None,
        layers: Iterable[int] = (),
        light: bool = False,
        question: str | None = None,
        answer: str | None = None,
    ) -> dict[str, Result]:
        """Train the "reader", "prices", "agent", "decoder" or "adapter", or all.

        Each result is under its part's name or its adapter's dial. An adapter toward your own
        `question` and `answer` is under "own". "negotiator" teaches it to hear and speak in a game.
        """
        check_counts(limit=limit, steps=steps, rank=rank)
        if part == NegotiatorRequest.kind:
            teaching = NegotiatorRequest(self._worker.spec, steps, rank)
            return {part: Result(train_negotiator(teaching, self._worker))}
        chosen, played = part and one_of(Trainable, part), find_scenario(str(scenario))
        aims = [] if question is answer is None else [aim_of(question or "", answer or "")]
        settings = (limit, steps, rank, _layers(layers), aims, played, light)
        requests = requests_for(chosen or None, self._worker.spec, *settings)
        return {str(one.name): Result(train(one, self._worker)) for one in requests}

    def evaluate(
        self,
        task: str,
        method: str | None = None,
        *,
        limit: int | None = None,
        by_layer: bool = False,
        split: str = "test",
        strength: float | None = None,
        steps: int | None = None,
        service_model: str | None = None,
        train_on_fantom: bool = False,
    ) -> Result:
        """Score a method on held-out conversations, beside its controls, as `tomviz eval` does."""
        check_counts(limit=limit, steps=steps)
        task, method = TASKS.find(task).name, method and METHODS.find(method).name
        settings = (one_of(Split, split), strength, steps, service_model, train_on_fantom)
        request = EvalRequest(task, self._worker.spec, limit, method, by_layer, *settings)
        check_ready(request)
        return Result(evaluate(request, self._worker if request.needs_worker else None))

    def judge(
        self, judges: str | Iterable[str] = (), *, per_label: int = PER_LABEL, send: bool = False
    ) -> Result:
        """Whether each method's steered replies are nearer the human's than plain ones.

        An embedder judges, unless you name a service's models and agree to `send` their requests.
        """
        check_counts(per_label=per_label)
        panel = (judges,) if isinstance(judges, str) else tuple(dict.fromkeys(judges))
        request = JudgeRequest(self._worker.spec, per_label, panel)
        found = judging.find_comparison(request, catalogue.all_results())
        comparison = found or judging.compare(request, self._worker)
        if panel and not send and (calls := judging.calls_needed(comparison, panel)):
            raise TomvizError(f"Judging takes {calls:,} requests to the service. Add `send=True`.")
        return Result(judging.rejudge(request, comparison) if panel else comparison)

    def tournament(self, games: int = GAMES) -> Result:
        """Whether reading its partner wins the agent anything."""
        return Result(run_tournament(TournamentRequest(self._worker.spec, games), self._worker))

    def ultimatum(self, people: int = PEOPLE) -> Result:
        """The same in the short game, on held-out people's own turns."""
        return Result(run_ultimatums(UltimatumRequest(self._worker.spec, people), self._worker))

    def _pairs(self, study: Study, layers: Iterable[int]) -> dict[int, Pairs]:
        own = study._whole
        if (name := own.manifest.model.name) != self._worker.spec.name:
            raise TomvizError(f"{study.id} is a study of {name}, not this model.")
        return {at: live.training_pairs(own, self._worker, at, lambda _: None) for at in layers}
