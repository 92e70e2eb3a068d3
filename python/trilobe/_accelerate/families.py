"""Each family of processors, as a rule from pictures to the arrays of its result."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from transformers.image_processing_utils import get_size_dict
from transformers.image_utils import SizeDict

from . import tiled
from .engine import ending_of
from .picture import NotFollowedError, Picture
from .request import Request

Data = dict[str, Any]


def _largest(pictures: list[Picture]) -> tuple[int, int]:
    return max(each.height for each in pictures), max(each.width for each in pictures)


def _sizes(pictures: list[Picture]) -> list[tuple[int, int]]:
    return [(each.height, each.width) for each in pictures]


def _padded_size(settings: Any, pictures: list[Picture]) -> tuple[int, int] | None:
    if not settings.do_pad:
        return None
    size = settings.pad_size
    return (size.height, size.width) if size else _largest(pictures)


def _refuse(what: str, value: Any) -> None:
    if value is not None:
        raise NotFollowedError(f"there are {what}")


def _cropped_batch(request: Request, resized: list[Picture]) -> Any:
    pictures = list(map(request.crop, resized))
    request.normalize(pictures)
    return request.stack(pictures, _padded_size(request.settings, pictures))


def plain(request: Request, pictures: list[Picture]) -> Data:
    batch = _cropped_batch(request, list(map(request.resize, pictures)))
    return {"pixel_values": request.listed(batch)}


def convnext(request: Request, pictures: list[Picture]) -> Data:
    share = request.settings.crop_pct
    pictures = [request.crop(request.resize(each, crop_pct=share)) for each in pictures]
    request.normalize(pictures)
    return {"pixel_values": request.listed(request.stack(pictures))}


def dinov3(request: Request, pictures: list[Picture]) -> Data:
    """It resizes floats, between rescaling and normalizing."""
    own = request.settings
    if not (own.do_resize and own.do_rescale and own.rescale_factor == 1 / 255):
        raise NotFollowedError("only do_resize with a rescale_factor of 1/255 is matched")
    if any(each.channels != 3 for each in pictures):
        raise NotFollowedError("an image is grey")
    values = (own.image_mean, own.image_std) if own.do_normalize else (0, 1)
    mean, std = (":".join(map(repr, np.ravel(value).tolist())) for value in values)
    request.ending, request.channels = ending_of(f"--normalize mean={mean},std={std}", "float32"), 3
    pictures = [request.crop(request.resize(each.then("--convert :float"))) for each in pictures]
    return {"pixel_values": request.listed(request.stack(pictures))}


def detr(request: Request, pictures: list[Picture], annotations: Any = None, *_: Any) -> Data:
    _refuse("annotations", annotations)
    pictures = list(map(request.resize, pictures))
    request.normalize(pictures)
    size, data = _padded_size(request.settings, pictures), {}
    batch = request.stack(pictures, size)
    if isinstance(batch, list) and not request.is_pillows:
        raise NotFollowedError("sizes differ, and are not padded")
    if size:
        masks = data["pixel_mask"] = request.engine.allocate((len(pictures), *size), "int64", True)
        for index, picture in enumerate(pictures):
            masks[index, : picture.height, : picture.width] = 1
    data["pixel_values"] = batch
    return (
        {key: request.listed(value) for key, value in data.items()} if request.is_pillows else data
    )


def sam(request: Request, pictures: list[Picture], segmentation_maps: Any = None) -> Data:
    _refuse("segmentation maps", segmentation_maps)
    resized = list(map(request.resize, pictures))
    return {
        "pixel_values": request.listed(_cropped_batch(request, resized)),
        "original_sizes": _sizes(pictures),
        "reshaped_input_sizes": _sizes(resized),
    }


def sam2(request: Request, pictures: list[Picture], segmentation_maps: Any = None) -> Data:
    _refuse("segmentation maps", segmentation_maps)
    return {**plain(request, pictures), "original_sizes": _sizes(pictures)}


def pixtral(request: Request, pictures: list[Picture]) -> Data:
    own = request.settings
    _refuse("centre crops", own.do_center_crop or None)
    patch = SizeDict(**get_size_dict(own.patch_size, default_to_square=True))
    pictures = [request.resize(each, patch_size=patch) for each in pictures]
    request.normalize(pictures)
    # Older releases have no such setting, and always pad.
    pads = own.do_pad or getattr(type(request.tracer), "do_pad", None) is None
    batch = request.stack(pictures, _largest(pictures) if pads else None)
    return {
        "pixel_values": batch if pads else request.listed(batch),
        "image_sizes": _sizes(pictures),
    }


def gemma3(request: Request, pictures: list[Picture]) -> Data:
    own, crops = request.settings, [0] * len(pictures)
    if own.do_pan_and_scan:
        _refuse("crops that are not resized", None if own.do_resize else True)
        name = "pan_and_scan" if request.is_pillows else "pan_and_scan_batched"
        limits = {key: value for key, value in vars(own).items() if key.startswith("pan_and_scan")}
        scan = getattr(request.tracer, name)
        views = [[each, *scan(each, **limits)] for each in request.engine.keep(pictures)]
        pictures, crops = [view for each in views for view in each], [len(x) - 1 for x in views]
    pictures = list(map(request.resize, pictures))
    request.normalize(pictures)
    return {"pixel_values": request.listed(request.stack(pictures)), "num_crops": crops}


# ---- Sequences of patches ---------------------------------------------------------------------


def qwen2_vl(request: Request, pictures: list[Picture]) -> Data:
    own, fit = request.settings, request.module.smart_resize
    side, merge, frames = own.patch_size, own.merge_size, own.temporal_patch_size
    if own.do_resize:
        limits = {"min_pixels": own.size.shortest_edge, "max_pixels": own.size.longest_edge}
        _refuse("sizes without both edges", None if all(limits.values()) else True)
        sizes = [fit(each.height, each.width, factor=side * merge, **limits) for each in pictures]
        pictures = [
            request.resize_to(each, width, height)
            for each, (height, width) in zip(pictures, sizes, strict=True)
        ]
    grids = [tiled.grid_of(each, side, side, merge) for each in pictures]
    channels = request.normalize(pictures, gives_floats=request.is_pillows)
    patches = request.allocate(
        sum(rows * columns for rows, columns in grids), channels, frames, side, side
    )
    copies = [request.engine.wrap(patches[:, :, frame], "nchw") for frame in range(frames)]
    first = 0
    for picture, grid in zip(pictures, grids, strict=True):
        request.put_patches(picture, copies, first, grid, merge)
        first += grid[0] * grid[1]
    return {
        "pixel_values": patches.reshape(first, -1),
        "image_grid_thw": np.array([(1, *grid) for grid in grids], np.int64),
    }


def _padded_patches(
    request: Request, pictures: list[Picture], length: int, fit: Callable[[int, int], Any]
) -> tuple[Any, list[tuple[int, int]]]:
    """N×length×values, with each patch's pixels interleaved; and the grids."""
    side = request.settings.patch_size
    if request.settings.do_resize:
        pictures = [
            request.resize_to(each, *fit(each.height, each.width)[::-1]) for each in pictures
        ]
    grids = [tiled.grid_of(each, side, side) for each in pictures]
    _refuse(
        "too many patches", next((1 for rows, columns in grids if rows * columns > length), None)
    )
    channels = request.normalize(pictures)
    patches = request.allocate(len(pictures) * length, side, side, channels, is_zeroed=True)
    copies = [request.engine.wrap(patches, "nhwc")]
    for index, (picture, grid) in enumerate(zip(pictures, grids, strict=True)):
        request.put_patches(picture, copies, index * length, grid)
    return patches.reshape(len(pictures), length, -1), grids


def siglip2(request: Request, pictures: list[Picture]) -> Data:
    side, length = request.settings.patch_size, request.settings.max_num_patches
    fit = request.module.get_image_size_for_max_num_patches
    patches, grids = _padded_patches(
        request, pictures, length, lambda *size: fit(*size, side, length)
    )
    masks = np.arange(length) < np.prod(grids, axis=1)[:, None]
    return {
        "pixel_values": request.listed(patches),
        "pixel_attention_mask": request.listed(masks.astype(np.int32)),
        "spatial_shapes": grids,
    }


def gemma4(request: Request, pictures: list[Picture]) -> Data:
    own, fit = request.settings, request.module.get_aspect_ratio_preserving_size
    if own.max_soft_tokens not in request.module._SUPPORTED_SOFT_TOKENS:
        raise NotFollowedError(f"max_soft_tokens is {own.max_soft_tokens}")
    pool = own.pooling_kernel_size
    length = own.max_soft_tokens * pool**2
    patches, grids = _padded_patches(
        request, pictures, length, lambda *size: fit(*size, own.patch_size, length, pool)
    )
    positions = np.full((len(pictures), length, 2), -1, np.int64)
    for places, (rows, columns) in zip(positions, grids, strict=True):
        count = rows * columns
        places[:count, 1], places[:count, 0] = np.divmod(np.arange(count), columns)
    return {
        "pixel_values": patches,
        "image_position_ids": positions,
        "num_soft_tokens_per_image": [rows * columns // pool**2 for rows, columns in grids],
    }


class Family(NamedTuple):
    rule: Callable[..., Data]
    settings: str = ""
    """Those that the rule follows, beside the ones that all processors have."""
    tolerance: float = 0


_DETR = Family(
    detr, "format do_convert_annotations return_segmentation_masks annotations masks_path"
)
_IDEFICS3 = Family(tiled.idefics3, "do_image_splitting max_image_size return_row_col_info")
_LLAVA = Family(tiled.llava, "image_grid_pinpoints")
FAMILIES = {
    **dict.fromkeys(("Bit", "CLIP", "Siglip", "ViT"), Family(plain)),
    "ConvNext": Family(convnext, "crop_pct"),
    "DINOv3ViT": Family(dinov3, tolerance=1e-5),
    "Detr": _DETR,
    "Gemma3": Family(
        gemma3,
        "do_pan_and_scan pan_and_scan_min_crop_size pan_and_scan_max_num_crops "
        "pan_and_scan_min_ratio_to_activate",
    ),
    "Gemma4": Family(gemma4, "patch_size max_soft_tokens pooling_kernel_size"),
    "GotOcr2": Family(tiled.internvl, "crop_to_patches min_patches max_patches"),
    "Idefics3": _IDEFICS3,
    "LlavaNext": _LLAVA,
    "LlavaOnevision": _LLAVA,
    "Mllama": Family(tiled.mllama, "max_image_tiles"),
    "Pixtral": Family(pixtral, "patch_size"),
    "Qwen2VL": Family(qwen2_vl, "min_pixels max_pixels patch_size temporal_patch_size merge_size"),
    "RTDetr": _DETR,
    "Sam": Family(sam, "mask_size mask_pad_size"),
    "Sam2": Family(sam2, "mask_size"),
    "Siglip2": Family(siglip2, "patch_size max_num_patches"),
    "SmolVLM": _IDEFICS3,
}
