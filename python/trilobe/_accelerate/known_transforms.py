"""The transforms that are known, and what each does."""

import enum
from typing import Any

import torch
from torchvision import transforms as v1
from torchvision.transforms import v2

from .mirror import parts_of


class Role(enum.Enum):
    MOVE = enum.auto()
    """It is traced on Pillow images, and v2's on tensors of bytes too."""
    PICTURE = enum.auto()
    """It is traced on Pillow images."""
    TO_TENSOR = enum.auto()
    VALUES = enum.auto()
    """It changes each sample by itself, so it becomes a table."""
    ERASING = enum.auto()
    OTHER = enum.auto()


_OF_BOTH = {
    Role.MOVE: "Resize CenterCrop RandomCrop RandomResizedCrop Pad RandomHorizontalFlip "
    "RandomVerticalFlip",
    Role.PICTURE: "Compose RandomApply RandomChoice RandomOrder ColorJitter Grayscale "
    "RandomGrayscale GaussianBlur RandomRotation RandomAffine RandomPerspective RandAugment "
    "TrivialAugmentWide AutoAugment RandomInvert RandomPosterize RandomSolarize "
    "RandomAdjustSharpness RandomAutocontrast RandomEqualize",
    Role.TO_TENSOR: "ToTensor PILToTensor",
    Role.VALUES: "Normalize ConvertImageDtype",
    Role.ERASING: "RandomErasing",
}
_OF_V2 = {
    Role.PICTURE: "RGB Identity",
    Role.TO_TENSOR: "ToImage",
    Role.VALUES: "ToDtype ToPureTensor",
}
_OF_TIMM = {
    Role.PICTURE: "RandomResizedCropAndInterpolation ResizeKeepRatio CenterCropOrPad "
    "RandomCropOrPad RandomPad TrimBorder RandAugment AutoAugment AugmentOp",
    Role.TO_TENSOR: "MaybeToTensor MaybePILToTensor ToTensor",
    Role.ERASING: "RandomErasing",
    Role.OTHER: "ToNumpy",
}


def _by_name(roles: dict[Role, str]) -> dict[str, Role]:
    return {name: role for role, names in roles.items() for name in names.split()}


_OF_TORCHVISION = {
    getattr(module, name): role
    for module, roles in ((v1, _OF_BOTH), (v2, _OF_BOTH), (v2, _OF_V2))
    for name, role in _by_name(roles).items()
}


def role_of(transform: Any) -> Role:
    """Raises for one that is not known, or that holds such a one."""
    cls = type(transform)
    is_timms = cls.__module__.startswith("timm.data.")
    role = _by_name(_OF_TIMM).get(cls.__name__) if is_timms else _OF_TORCHVISION.get(cls)
    name = f"{cls.__module__}.{cls.__qualname__}"
    if role is None:
        raise ValueError(f"accelerate does not know {getattr(transform, '__qualname__', name)}")
    if isinstance(getattr(transform, "fill", None), dict):
        raise ValueError(f"accelerate does not know a fill that is a dict, in {name}")
    hooks = [getattr(transform, f"_forward_{kind}", None) for kind in ("hooks", "pre_hooks")]
    if any(hooks) or "forward" in vars(transform):
        raise ValueError(f"accelerate does not know the hook or the forward that {name} was given")
    held = set(map(role_of, parts_of(transform)))
    return role if held <= {Role.MOVE, Role.PICTURE} else Role.OTHER


def moves_bytes(transform: Any) -> bool:
    """Whether what it does to a tensor of bytes is traced."""
    mode = getattr(transform, "interpolation", "bilinear")
    is_smooth = getattr(mode, "value", mode) in ("bilinear", "bicubic", 2, 3)
    is_antialiased = getattr(transform, "antialias", True)
    is_of_v2 = isinstance(transform, v2.Transform) and role_of(transform) is Role.MOVE
    return bool(is_of_v2 and is_smooth and is_antialiased)


def takes_bytes(transform: Any) -> bool:
    """Whether a tensor of bytes is worth tracing, where this comes first."""
    return moves_bytes(transform) or role_of(transform) in (Role.TO_TENSOR, Role.VALUES)


def stages_of(transform: Any) -> list[Any]:
    """One after the other, with nothing that only holds them."""
    if type(transform) is v1._presets.ImageClassification:  # from a model's weights
        return [
            v1.Resize(transform.resize_size, transform.interpolation, None, transform.antialias),
            v1.CenterCrop(transform.crop_size),
            v1.PILToTensor(),
            v1.ConvertImageDtype(torch.float),
            v1.Normalize(transform.mean, transform.std),
        ]
    if type(transform) in (v1.Compose, v2.Compose):
        return [stage for part in transform.transforms for stage in stages_of(part)]
    role_of(transform)
    return [transform]
