"""Pipelines."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, Self, Unpack

from . import _files, _keys, _paths, _run, _text
from ._batch import Batch, OnError
from ._each import Each
from ._inputs import ARRAY_KINDS, PILLOW_TYPES, with_frames
from ._keys import Colour, Size
from ._program import Program
from ._repeats import Repeats
from ._settings import OPTION_NAMES, Settings, settings_for
from ._steps import Step, any_step, key_texts, make_step

_FILE_KEYS = ("format", *_keys.FileKeys.__annotations__)


class Pipeline:
    """Steps in order, run fused.

    Each step's method gives a new pipeline and leaves this one as it is, so threads may share one.
    It can be pickled. Options given here hold for every call, unless the call gives its own.

    >>> steps = Pipeline(to="torch").resize((224, 224), filter="bilinear").normalize("imagenet")
    """

    __slots__ = ("_options", "_program", "_repeats", "_settings")

    def __init__(self, **options: Unpack[_keys.Options]) -> None:
        self.__setstate__(((), dict(options)))

    @classmethod
    def parse(cls, steps: str, **options: Unpack[_keys.Options]) -> Self:
        """Make one of the command's steps, quoted as for a shell: "--gray --threshold otsu"."""
        if not isinstance(steps, str):
            raise TypeError(f"the steps must be text, not {type(steps).__name__}")
        return cls(**options)._then(Step("", steps))

    def __getstate__(self) -> tuple[tuple[Step, ...], dict[str, Any]]:
        return self._program.given, self._options

    def __setstate__(self, state: tuple[tuple[Step, ...], dict[str, Any]]) -> None:
        steps, self._options = state
        self._settings = settings_for(**self._options)
        self._program = Program(tuple(Step(*step) for step in steps))  # 1.0's have fewer fields
        self._repeats = Repeats()

    def __repr__(self) -> str:
        options = "".join(f", {name}={value!r}" for name, value in self._options.items())
        return f"Pipeline.parse({' '.join(map(str, self._program.given))!r}{options})"

    def _then(self, step: Step) -> Self:
        longer = object.__new__(type(self))
        longer._options, longer._settings = self._options, self._settings
        longer._program, longer._repeats = self._program.then(step), Repeats()
        return longer

    def _settings_with(self, options: Mapping[str, Any]) -> Settings:
        return settings_for(**{**self._options, **options})

    def _with_frames(self, images: Any, keys: Mapping[str, Any]) -> Any:
        options = {name: keys[name] for name in keys.keys() & OPTION_NAMES}
        return with_frames(images, self._settings_with(options))

    # ---- Running ----------------------------------------------------------------------------

    def __call__(
        self,
        images: Any,
        *,
        out: Any = None,
        on_error: OnError | None = None,
        **options: Unpack[_keys.Options],
    ) -> Any:
        """Run the steps on an image, or on a list of images of any sizes.

        An image is a NumPy or CuPy array (H×W×C), a PyTorch tensor (C×H×W), a Pillow image, a path
        or a file's bytes. One axis more makes a batch. The same kind comes out (NumPy for a file),
        on the same device and on the framework's current stream. The results of a list are stacked
        if they agree in shape and type, and are a list otherwise.

        With `Each`, one image gives a result for each entry. `on_error(index, exception)` hears of
        each bad image, which is then left out.
        """
        program = self._program
        is_plain = out is None and on_error is None and not options and program.length is None
        if is_plain and not self._settings.yuv and (kind := ARRAY_KINDS.get(type(images))):
            call = (type(images), images.shape, images.dtype, kind.gpu_of(images))
            if repeat := self._repeats.get(call) or self._repeats.learn(call, images):
                return repeat(images)
            batch = Batch(program, [images], self._settings, None, False)
            return self._repeats.run_first(call, batch)
        if is_plain and not self._settings.yuv and type(images) in PILLOW_TYPES:
            return self._repeats.run_pillow(program, images, self._settings)
        settings = self._settings_with(options) if options else self._settings
        return _run.run(program, with_frames(images, settings), settings, out, on_error)

    def _encode(self, images: Any, paths: Any, keys: dict[str, Any]) -> list[bytes]:
        on_error = keys.pop("on_error", None)
        texts = key_texts({name: keys.pop(name) for name in _FILE_KEYS if name in keys})
        file_keys = {name.replace("_", "-"): text.encode() for name, text in texts}
        settings = self._settings_with(keys)
        return _files.encode(self._program, images, paths, settings, file_keys, on_error)

    def save(
        self, images: Any, paths: Any, format: str | None = None, **keys: Unpack[_keys.FileCall]
    ) -> None:
        """Run the steps on an image into a file, or on a list into as many files, in parallel.

        From file to file, rows stream and metadata is carried over. A file appears whole or not at
        all, and replaces itself only if it loses nothing that was not asked for. `format` is needed
        only where the extension does not say.
        """
        length, images = self._program.length, self._with_frames(images, keys)
        each = images if isinstance(images, list | tuple) else [images] * (length or 0)
        if each is not images and length is None:
            each, paths = [images], [paths]
        if not isinstance(paths, list | tuple) or len(paths) != len(each):
            raise ValueError(f"{len(each)} images need a list of as many paths")
        _paths.refuse_clashes(each, paths)
        self._encode(images, paths, {"format": format, **keys})

    def encode(self, images: Any, format: str, **keys: Unpack[_keys.FileCall]) -> Any:
        """As `save`, but give the file's bytes; for a list of images, a list of them."""
        images = self._with_frames(images, keys)
        files = self._encode(images, None, {"format": format, **keys})
        is_one = not isinstance(images, list | tuple) and self._program.length is None
        return next(iter(files), None) if is_one else files

    def explain(self, image: Any, **options: Unpack[_keys.Options]) -> str:
        """Describe the plan for an image: device, fused stages and scratch memory."""
        image = self._with_frames(image, options)
        return _run.explain(self._program, image, self._settings_with(options))

    # ---- Steps ------------------------------------------------------------------------------

    def resize(self, size: Size | Each, **keys: Unpack[_keys.ResizeKeys]) -> Self:
        """Resize to (width, height), with Pillow's bytes.

        A side that is None keeps the aspect ratio; "50%" is a size too. `filter` is "lanczos3" by
        default. `fit` stretches, or keeps the ratio "inside" or "outside" the size, or then crops
        ("cover") or pads. `region` is Pillow's `box`. `light="linear"` averages light.
        """
        return self._then(make_step("resize", _text.size, size, keys))

    def thumbnail(self, size: Size | Each, **keys: Unpack[_keys.ThumbnailKeys]) -> Self:
        """Shrink to fit (width, height). As the first step, it lets a JPEG decode smaller."""
        return self._then(make_step("thumbnail", _text.size, size, keys))

    def crop(self, size: Size | Each, **keys: Unpack[_keys.CropKeys]) -> Self:
        """Cut out (width, height): centred, or with its top left corner `at` (x, y).

        Reaching past the image needs `fill` or `edge`.
        """
        return self._then(make_step("crop", _text.size, size, keys))

    def flip(self, direction: Literal["horizontal", "vertical"] | Each) -> Self:
        """Swap left and right, or top and bottom."""
        return self._then(make_step("flip", _text.general, direction, {}))

    def rotate(self, degrees: float | Each, **keys: Unpack[_keys.RotateKeys]) -> Self:
        """Turn anticlockwise about the centre. The canvas grows, unless it is "same"."""
        return self._then(make_step("rotate", _text.general, degrees, keys))

    def affine(self, matrix: Any, **keys: Unpack[_keys.AffineKeys]) -> Self:
        """Move (x, y) to (Ax + By + C, Dx + Ey + F). `matrix` is those six, or two rows of them."""
        return self._then(make_step("affine", _text.general, matrix, keys))

    def perspective(self, corners: Any, **keys: Unpack[_keys.TransformKeys]) -> Self:
        """Straighten a quadrilateral. Its four (x, y) go clockwise from the top left."""
        return self._then(make_step("perspective", _text.general, corners, keys))

    def transform(self, coefficients: Any, **keys: Unpack[_keys.TransformKeys]) -> Self:
        """Warp as Pillow's `Image.transform` does, by its six or eight coefficients."""
        return self._then(make_step("transform", _text.general, coefficients, keys))

    def gray(self, weights: Literal["bt601", "bt709", "average"] | Each = "bt601") -> Self:
        """Make one channel, plus alpha if there was one. The default is Pillow's."""
        return self._then(make_step("gray", _text.general, weights, {}))

    def convolve(self, mask: Any, **keys: Unpack[_keys.ConvolveKeys]) -> Self:
        """Convolve with rows of numbers, a file of them (a Path), or a named mask.

        The names are lowpass5, highpass5, laplacian, emboss, sobel-x and sobel-y. The mask is
        flipped, as in SciPy. `divisor` is by default the sum of an all-integer mask, or else 1.
        """
        return self._then(make_step("convolve", _text.mask, mask, keys))

    def box_blur(self, radius: int | Each, **keys: Unpack[_keys.BoxBlurKeys]) -> Self:
        """Take the exact mean of a square, at a cost that does not grow with its radius."""
        return self._then(make_step("box-blur", _text.general, radius, keys))

    def blur(self, sigma: float | Each, **keys: Unpack[_keys.BlurKeys]) -> Self:
        """Blur with a Gaussian; or with `match="pillow"`, as its GaussianBlur does."""
        return self._then(make_step("blur", _text.general, sigma, keys))

    def separable(self, weights: Any, **keys: Unpack[_keys.SeparableKeys]) -> Self:
        """Filter by a row of weights times a column, with torchvision's bytes."""
        return self._then(make_step("separable", _text.general, weights, keys))

    def median(self, radius: int | Each) -> Self:
        """Take the median of a square, as Pillow's `MedianFilter(2 * radius + 1)` does."""
        return self._then(make_step("median", _text.general, radius, {}))

    def deskew(self, most_degrees: float | Each = 15) -> Self:
        """Turn a page so that its lines of text are level. One without lines stays as it is."""
        return self._then(make_step("deskew", _text.general, most_degrees, {}))

    def sharpen(self, sigma: float | Each, **keys: Unpack[_keys.SharpenKeys]) -> Self:
        """Add `amount` times the difference from a Gaussian blur, where it reaches `threshold`."""
        return self._then(make_step("sharpen", _text.general, sigma, keys))

    def threshold(self, level: float | str | Each, **keys: Unpack[_keys.ThresholdKeys]) -> Self:
        """Make black and white, at a level in the image's range, "N%", "otsu" or "sauvola"."""
        return self._then(make_step("threshold", _text.general, level, keys))

    def levels(self, ends: Sequence[float] | Literal["auto"] | Each = "auto") -> Self:
        """Stretch the values (low, high) to black..white. "auto" takes the image's own."""
        return self._then(make_step("levels", _text.general, ends, {}))

    def brightness(self, factor: float | Each) -> Self:
        """Pillow's `ImageEnhance.Brightness`: 1 changes nothing, and 0 gives black."""
        return self._then(make_step("brightness", _text.general, factor, {}))

    def contrast(self, factor: float | Each) -> Self:
        """Pillow's `ImageEnhance.Contrast`: 0 gives the mean grey."""
        return self._then(make_step("contrast", _text.general, factor, {}))

    def saturation(self, factor: float | Each) -> Self:
        """Pillow's `ImageEnhance.Color`: 0 gives grey."""
        return self._then(make_step("saturation", _text.general, factor, {}))

    def sharpness(self, factor: float | Each) -> Self:
        """Pillow's `ImageEnhance.Sharpness`: 0 gives its SMOOTH filter."""
        return self._then(make_step("sharpness", _text.general, factor, {}))

    def hue(self, turn: float | Each) -> Self:
        """Turn the hue by -0.5 to 0.5 of the circle, as torchvision does for Pillow images."""
        return self._then(make_step("hue", _text.general, turn, {}))

    def invert(self) -> Self:
        """Make a negative: white less each colour."""
        return self._then(Step("invert", ""))

    def posterize(self, bits: int | Each) -> Self:
        """Keep only the highest bits of each colour."""
        return self._then(make_step("posterize", _text.general, bits, {}))

    def solarize(self, level: float | Each) -> Self:
        """Invert the colours that reach a level."""
        return self._then(make_step("solarize", _text.general, level, {}))

    def equalize(self) -> Self:
        """Flatten each colour's histogram, as Pillow does."""
        return self._then(Step("equalize", ""))

    def autocontrast(self) -> Self:
        """Stretch each colour by itself to 0..255, as Pillow does."""
        return self._then(Step("autocontrast", ""))

    def table(self, values: Any, **keys: Unpack[_keys.TableKeys]) -> Self:
        """Look each colour up in 256 values, or in three rows of them: Pillow's `point`."""
        return self._then(make_step("table", _text.general, values, keys))

    def convert(self, format: Any, **keys: Unpack[_keys.ConvertKeys]) -> Self:
        """Change the pixel format to "ORDER:TYPE", "ORDER" or ":TYPE", such as "rgb" or ":float".

        A type of NumPy's or PyTorch's will do too. As in Pillow, alpha is dropped without
        compositing.
        """
        return self._then(make_step("convert", _text.pixel_format, format, keys))

    def flatten(self, color: Colour | Each = "white") -> Self:
        """Composite over a colour, and drop alpha."""
        return self._then(make_step("flatten", _text.colour, color, {}))

    def srgb(self) -> Self:
        """Convert to sRGB from the profile of a file or a Pillow image."""
        return self._then(Step("srgb", ""))

    def normalize(
        self,
        model: Literal["imagenet", "clip"] | Each | None = None,
        **keys: Unpack[_keys.NormalizeKeys],
    ) -> Self:
        """Make a model's input, (v/255 - mean) / std, as torchvision's ToTensor and Normalize do.

        A picture becomes RGB, and data keeps its channels. The result is C×H×W whatever the input
        was, unless `layout` is "hwc".
        """
        return self._then(
            make_step(
                "normalize", _text.general, model if isinstance(model, Each) else model or "", keys
            )
        )

    def kernel(
        self, name: str, /, *, source: str | None = None, define: Sequence[str] = (), **keys: Any
    ) -> Self:
        """Run your own kernel: "FILE.cl:NAME", "FILE.cu:NAME", or NAME in the text `source`.

        `size` and `pixel` describe its output, `global_` and `local` its work-items, and `define`
        lists macros as "NAME=VALUE". Any other keyword binds the kernel's argument of that name: to
        numbers, to "buffer:NAME[:COUNT]", or to "@FILE".
        """
        keys = {"global" if key == "global_" else key: value for key, value in keys.items()}
        macros = [define] if isinstance(define, str) else define
        step = any_step("kernel", _text.general, name, keys)
        pairs = (*(("define", _text.general(macro)) for macro in macros), *step.keys)
        return self._then(step._replace(keys=pairs, source=source))
