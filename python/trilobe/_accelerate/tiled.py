"""The families that cut an image into tiles of the size that their model takes."""

import itertools
from typing import Any

from transformers.image_processing_utils import get_patch_output_size, select_best_resolution
from transformers.image_utils import ChannelDimension

from .picture import Canvas, NotFollowedError, Picture
from .request import Request

Tiles = list[Picture | Canvas]
"""Pictures that are each a whole number of tiles, which follow one another in the result."""


def grid_of(picture: Picture | Canvas, width: int, height: int, merge: int = 1) -> tuple[int, int]:
    """Rows and columns."""
    if picture.width % (width * merge) or picture.height % (height * merge):
        raise NotFollowedError(f"{picture.width}x{picture.height} is no whole number of patches")
    return picture.height // height, picture.width // width


def _count(tiles: Tiles, width: int, height: int) -> int:
    return sum(picture.width * picture.height for picture in tiles) // (width * height)


def _stack(request: Request, rows: list[Tiles], width: int, height: int, length: int = 0) -> Any:
    """Tiles×C×H×W. With a `length`, each row is filled up to it with zeros."""
    counts = [_count(row, width, height) for row in rows]
    total = length * len(rows) or sum(counts)
    batch = request.allocate(total, request.channels, height, width, is_zeroed=total > sum(counts))
    copies, first = [request.engine.wrap(batch, "nchw")], 0
    for index, row in enumerate(rows):
        first = index * length or first
        for picture in row:
            grid = grid_of(picture, width, height)
            request.put_patches(picture, copies, first, grid)
            first += grid[0] * grid[1]
    return batch


def _flat(rows: list[list[Picture]]) -> list[Picture]:
    if not any(rows):
        raise NotFollowedError("there is no image")
    return [picture for row in rows for picture in row]


def _llava_tiles(request: Request, picture: Picture, width: int, height: int) -> Tiles:
    canvas = select_best_resolution(picture.shape[1:], request.settings.image_grid_pinpoints)
    inner = get_patch_output_size(picture, canvas, ChannelDimension.FIRST)
    top, left = ((whole - part) // 2 for whole, part in zip(canvas, inner, strict=True))
    large = Canvas(request.resize_to(picture, *inner[::-1]), left, top, canvas[1], canvas[0])
    return [request.resize_to(picture, width, height), large]


def llava(request: Request, pictures: list[Picture], samples: Any = None) -> dict[str, Any]:
    """OneVision says how many images each sample has, and tiles only those that are alone."""
    own = request.settings
    side = own.size.height or own.size.shortest_edge
    tile = Picture(None, None, "", own.size.width or side, side, 3)
    is_square = side == tile.width == (own.crop_size.height if own.crop_size else side)
    if not is_square or request.crop(request.resize(tile)) is not tile:
        raise NotFollowedError("size and crop_size are not the same square")
    are_alone = [count == 1 for count in samples or [1] * len(pictures) for _ in range(count)]
    if len(are_alone) != len(pictures):
        raise NotFollowedError("a batch stands for one image")
    rows = []
    for picture, is_alone in zip(request.engine.keep(pictures), are_alone, strict=True):
        if is_alone:
            rows.append(_llava_tiles(request, picture, side, side))
            continue
        if picture.channels != 3 or not own.do_resize:
            raise NotFollowedError("one of several images is grey, or is not resized")
        fill = ":".join(str(int(mean * 255)) for mean in request.tracer.image_mean)
        longer = max(picture.width, picture.height)
        rows.append([request.resize(picture.centred(longer, longer, f"fill={fill}"))])
    request.normalize(pictures)
    counts = [_count(row, side, side) for row in rows]
    if own.do_pad or len(set(counts)) == 1:
        batch = _stack(request, rows, side, side, max(counts))
        values = request.listed(batch.reshape(len(rows), -1, *batch.shape[1:]))
    else:
        values = [_stack(request, [row], side, side) for row in rows]
    data = {"pixel_values": values, "image_sizes": [each.shape[1:] for each in pictures]}
    return {**data, "batch_num_images": samples} if samples else data


def internvl(request: Request, pictures: list[Picture]) -> dict[str, Any]:
    own = request.settings
    request.normalize(pictures)
    if not own.crop_to_patches or (request.is_pillows and own.max_patches <= 1):
        batch = request.stack(list(map(request.resize, pictures)))
        return {"pixel_values": request.listed(batch), "num_patches": [1] * len(pictures)}
    width, height = own.size.width, own.size.height
    rows: list[Tiles] = []
    for picture in request.engine.keep(pictures):
        across, down = request.module.get_optimal_tiled_canvas(
            picture.shape[1:], (height, width), own.min_patches, own.max_patches
        )
        whole = [request.resize_to(picture, width, height)] if across * down > 1 else []
        rows.append([request.resize_to(picture, across * width, down * height), *whole])
    return {
        "pixel_values": request.listed(_stack(request, rows, width, height)),
        "num_patches": [_count(row, width, height) for row in rows],
    }


def idefics3(request: Request, samples: list[list[Picture]]) -> dict[str, Any]:
    own = request.settings
    if not own.do_pad:
        raise NotFollowedError("do_pad is off")
    side, pictures = own.max_image_size["longest_edge"], list(map(request.resize, _flat(samples)))
    if own.do_image_splitting:
        fit = request.tracer.resize_for_vision_encoder
        pictures = request.engine.keep(
            [fit(each, side, resample=own.resample) for each in pictures]
        )
    else:
        pictures = [request.resize_to(each, side, side) for each in pictures]
    channels = request.normalize(pictures, gives_floats=True)
    remaining = iter(pictures)
    rows: list[Tiles] = []
    grids: list[list[tuple[int, int]]] = []
    for sample in samples:
        rows.append([])
        grids.append([])
        for picture in itertools.islice(remaining, len(sample)):
            is_split = picture.width > side or picture.height > side
            rows[-1] += [picture, request.resize_to(picture, side, side)] if is_split else [picture]
            grids[-1].append(grid_of(picture, side, side) if is_split else (0, 0))
    counts = [_count(row, side, side) for row in rows]
    batch = _stack(request, rows, side, side, max(counts))
    shape = len(rows), max(counts), side, side
    masks = request.engine.allocate(shape, request.dtypes["pixel_attention_mask"], True)
    for index, count in enumerate(counts):
        masks[index, :count] = 1
    if own.return_row_col_info:
        for axis, key in enumerate(("rows", "cols")):
            request.after[key] = [[grid[axis] for grid in sample] for sample in grids]
    values = batch.reshape(len(rows), -1, channels, side, side)
    return {"pixel_values": values, "pixel_attention_mask": masks}


def mllama(request: Request, samples: list[list[Picture]]) -> dict[str, Any]:
    own, most_images = request.settings, max(map(len, samples))
    side, most = own.size.height, own.max_image_tiles
    channels = request.normalize(_flat(samples), gives_floats=True)
    rows: list[Tiles] = []
    grids: list[list[Any]] = []
    for sample in samples:
        grids.append([])
        for picture in sample:
            resized, grid = request.tracer.resize(
                picture, size=own.size, resample=own.resample, max_image_tiles=most
            )
            rows.append([Canvas(resized, 0, 0, int(grid[1]) * side, int(grid[0]) * side)])
            grids[-1].append(grid)
        rows += [[]] * (most_images - len(sample))
    batch = _stack(request, rows, side, side, most)
    suffix = "_np" if request.is_pillows else ""
    request.after["num_tiles"] = [[int(down * across) for down, across in each] for each in grids]
    return {
        "pixel_values": batch.reshape(len(samples), most_images, most, channels, side, side),
        "aspect_ratio_ids": getattr(request.module, f"convert_aspect_ratios_to_ids{suffix}")(
            grids, most
        ),
        "aspect_ratio_mask": getattr(request.module, f"build_aspect_ratio_mask{suffix}")(
            grids, most
        ),
    }
