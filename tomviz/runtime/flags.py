"""Spelling a model and other settings as the options of a command."""

from tomviz.backends.protocol import Dtype, ModelSpec


def flags(model: ModelSpec | None, **others: object) -> list[str]:
    """Those that are None are left out."""
    dtype = model.dtype if model and model.dtype != Dtype.FLOAT32 else None
    named = (
        {"model": model.stock.name, "adapter": model.peft_folder or model.adapter} if model else {}
    )
    options = {**named, "dtype": dtype, **others}
    given = {name.replace("_", "-"): value for name, value in options.items() if value is not None}
    return [word for name, value in given.items() for word in (f"--{name}", str(value))]
