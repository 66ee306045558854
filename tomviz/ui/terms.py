"""Our own words, and what each means, for the tooltips in a page's sentences."""

TERMS = {
    "α": "How hard the edit pushes. A smaller α pushes harder.",
    "activations?": "The lists of numbers that a model works with as it reads, a bit like notes.",
    "layers?": "A model works through its layers in turn, counted from 0.",
    "control": "A check that disturbs the model as much, and should change nothing.",
    "flips?": "The model's answer changes from one choice to the other.",
    "net": "The edit's flips less its control's.",
    "held-out": "Kept back, so that nothing was learned or chosen on them.",
    "kept stories": "Those that the model answered rightly before any edit.",
    "probes?": "A simple formula that reads something from the model's activations.",
    "projection": "A learned map from watching a character to being them.",
    "readout": "How the model's answer is told from its probabilities.",
    "BigToM": "A published set of false-belief stories.",
    "fold": "One share of the stories, which is tested with settings chosen on the others.",
    "PPT": "Post-perspective-taking: the story retold with its character as “you”.",
    "patching": "Copying one story's activation into the reading of another.",
    "log-odds": "How far one answer leads the other. At 0 they are level.",
    "nats": "A unit of surprise to the model. One nat is about 2.7 times less likely.",
    "perplexity": "How surprised a model is by a text. Bad grammar raises it.",
    "LatentQA": "A second model, which answers questions from the first one's activations.",
    "taught": "The same model after training on practice stories about belief.",
    "stock": "The model as it was published, with no teaching of ours.",
    "reading on": "The agent goes by what it reads in its partner.",
    "reading off": "The agent ignores what its partner tells it.",
}
"""Each is a pattern, which matches in either case."""
