"""Stand-ins for other libraries' preprocessing.

The original's own code still chooses sizes and draws random numbers. It is given pictures that only
note what is done to them (`picture`, `traced`), and `engine` then makes their pixels in one run.
"""

from typing import Any


def _packages_of(original: Any) -> set[str]:
    return {cls.__module__.partition(".")[0] for cls in type(original).__mro__}


def accelerate(original: Any, device: Any = "cpu") -> Any:
    """Make a fast stand-in for a transformers processor, or a torchvision or timm transform.

    It gives what the original computes on a CPU, bit for bit, with its tensors on `device`. It also
    takes paths and files' bytes, and a transform's takes lists. What it does not know is a
    ValueError that names it.
    """
    packages = _packages_of(original)
    if "transformers" in packages:
        from .processors import stand_in_for

        return stand_in_for(original, str(device).lower())
    if packages & {"torchvision", "timm", "trilobe"}:
        from .transforms import Transform

        return Transform(original, str(device).lower())
    raise ValueError(
        f"accelerate does not know {type(original).__qualname__}: it takes a transformers "
        "processor, or a torchvision or timm transform"
    )
