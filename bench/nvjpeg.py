"""NVIDIA's JPEG decoder on its hardware units, as a peer."""

import ctypes as C
from collections.abc import Sequence
from typing import Any

HARDWARE_BACKEND, INTERLEAVED_RGB = 3, 5


class _Image(C.Structure):
    _fields_ = (("channel", C.c_void_p * 4), ("pitch", C.c_size_t * 4))


class Decoder:
    """Raises OSError where there is no such library or unit."""

    def __init__(self) -> None:
        self.library = C.CDLL("libnvjpeg.so")
        self.handle, self.state, self.count = C.c_void_p(), C.c_void_p(), 0
        self._call("CreateEx", HARDWARE_BACKEND, None, None, 0, C.byref(self.handle))
        self._call("JpegStateCreate", self.handle, C.byref(self.state))

    def _call(self, name: str, *arguments: Any) -> None:
        if status := getattr(self.library, "nvjpeg" + name)(*arguments):
            raise OSError(f"nvjpeg{name} gave {status}")

    def bind(self, files: Sequence[bytes], images: Sequence[Any]) -> Any:
        """A call that decodes into those H×W×3 tensors, on the default stream."""
        count = len(files)
        if count != self.count:
            self._call(
                "DecodeBatchedInitialize", self.handle, self.state, count, 1, INTERLEAVED_RGB
            )
            self.count = count
        targets = (_Image * count)(*(((image.data_ptr(),), (image.stride(0),)) for image in images))
        lists = (C.c_char_p * count)(*files), (C.c_size_t * count)(*map(len, files)), targets
        return lambda: self._call("DecodeBatched", self.handle, self.state, *lists, None)
