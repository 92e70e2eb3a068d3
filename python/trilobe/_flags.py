"""What an image's samples are: the library's TL_IMAGE_* flags, and one of the module's."""

PREMULTIPLIED = 1
DATA = 16
LABELS = 32
BOOLEAN = 64
WIDE = 128
LAYOUT_IS_GUESSED = 1 << 30
