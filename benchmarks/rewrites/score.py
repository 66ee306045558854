"""How often the rules rewrite a story exactly as marked, and how often they say when they don't.

python -m benchmarks.rewrites.score [development]
"""

import sys
from collections import Counter

from benchmarks.rewrites.marked import Marked, load_marked, texts_of
from tomviz.belief.rewrite.rules import rewrite_by_rules


def outcome(marked: Marked) -> str:
    rewrite = rewrite_by_rules(marked.story)
    is_right = texts_of(rewrite) == marked.rewrite
    return f"{'right' if is_right else 'wrong'}, {'flagged' if rewrite.doubts else 'unflagged'}"


if __name__ == "__main__":
    counts = Counter(map(outcome, load_marked(*sys.argv[1:] or ["test"])))
    for name, count in sorted(counts.items()):
        print(f"{name}: {count} of {counts.total()}")
