"""What Tune is like with a large model: its waits in Chromium, and the memory that it takes.

    python benchmarks/live_tuning.py MODEL DTYPE STORIES

The model needs a study of those stories that carries activations.
"""

import sys
import tempfile
from pathlib import Path
from statistics import median

from benchmarks.speed import pages, servers, tuning
from benchmarks.speed.figures import watching_memory


def main(model: str, dtype: str, stories: str) -> None:
    with (
        tempfile.TemporaryDirectory() as folder,
        servers.browsing() as browser,
        servers.serving(Path(folder), f"--model={model}", f"--dtype={dtype}") as server,
        pages.open_page(browser, f"{server.url}/story?show=flip&stories={stories}") as page,
    ):
        with watching_memory(server.process.pid) as loading:
            tuning.wait_until_ready(page)
        with watching_memory(server.process.pid) as reading:
            waits = [tuning.new_story(page, f"{stories}-{number:03}") for number in (1, 2, 3)]
        with watching_memory(server.process.pid) as sliding:
            for name in ("alpha", "layer"):
                seconds = median(tuning.moves(page, name, tuning.OUTCOME))
                print(f"A move of the {name} slider, to its sentence and bars: {seconds:.3f} s")
                print(f"  to the rest of the page: {median(tuning.moves(page, name)):.2f} s")
    answer, edit, grid = map(median, zip(*waits, strict=True))
    print(f"A new story, to its first answer: {answer:.1f} s")
    print(f"  to every α of its first layer: {edit:.1f} s, and of every layer: {grid:.1f} s")
    print(f"Peak memory of the server and its worker, as the sliders move: {max(sliding):.2f} GB")
    print(f"  as it reads new stories: {max(reading):.2f} GB, and loads: {max(loading):.2f} GB")


if __name__ == "__main__":
    main(*sys.argv[1:])
