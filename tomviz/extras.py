"""The optional libraries, and how to add one to this very installation."""

import sys
from importlib.metadata import distribution
from importlib.util import find_spec

from tomviz.errors import TomvizError


def require_extra(extra: str, module: str) -> None:
    """The advice names this Python and the extra's own libraries, since tomviz isn't on PyPI."""
    if find_spec(module):
        return
    installed = distribution("tomviz-dashboard")
    listed = (line.partition(";") for line in installed.requires or [])
    wanted = [f'"{name.strip()}"' for name, _, when in listed if extra in when]
    if (installed.read_text("INSTALLER") or "").strip() == "uv":  # its environments have no pip
        options = " ".join(f"--with {library}" for library in wanted)
        advice = f"Put `{options}` after `uv tool run` in the command that starts tomviz."
    else:
        advice = f"Install it with `{sys.executable} -m pip install {' '.join(wanted)}`."
    raise TomvizError(f"The {extra} extra needs {module}. {advice}")
