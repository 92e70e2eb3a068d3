"""Records digests of the model inputs that torchvision and transformers make with Pillow, so that
tests need neither.

    python record_recipes.py CORPUS/photos
"""

import hashlib
import json
import sys
from pathlib import Path

import numpy as np
from PIL import Image

RECORDED = Path(__file__).with_name("recorded") / "recipes.json"
SEEDED_COUNT = 120

RECIPES = {
    "imagenet": "--resize 256x256,fit=outside,round=down,filter=bilinear"
    " --crop 224x224,center=even --normalize imagenet",
    "openai-clip": "--resize 224x224,fit=cover,round=down,center=even,filter=bicubic"
    " --normalize clip",
    "huggingface-clip": "--resize 224x224,fit=cover,round=down,center=down,filter=bicubic"
    " --normalize clip",
    "huggingface-vit": "--resize 224x224,filter=bilinear --normalize mean=0.5,std=0.5",
}


def library_of(recipe):
    return "transformers" if recipe.startswith("huggingface") else "torchvision"


def _torchvision(recipe):
    from torchvision import models, transforms

    if recipe == "imagenet":
        return models.ResNet18_Weights.IMAGENET1K_V1.transforms()
    return transforms.Compose(
        [
            transforms.Resize(224, transforms.InterpolationMode.BICUBIC),
            transforms.CenterCrop(224),
            transforms.ToTensor(),
            transforms.Normalize(
                (0.48145466, 0.4578275, 0.40821073), (0.26862954, 0.26130258, 0.27577711)
            ),
        ]
    )


def reference(recipe, **settings):
    """The real library's function from an RGB Pillow image to an array."""
    if library_of(recipe) == "torchvision":
        transform = _torchvision(recipe)
        return lambda image: transform(image).numpy()
    import transformers

    # From version 5 on, the plain name means the torchvision path.
    name = "CLIPImageProcessor" if recipe == "huggingface-clip" else "ViTImageProcessor"
    processor = (getattr(transformers, f"{name}Pil", None) or getattr(transformers, name))(
        **settings
    )
    return lambda image: np.asarray(processor(image)["pixel_values"][0])


def seeded(count, first=0):
    """RGB noise from a hash, since NumPy's random streams may change: 8 to 1,400 pixels a side."""
    for index in range(first, first + count):
        stream = hashlib.shake_128(f"recipes {index}".encode())
        scale, *sides = stream.digest(3)
        shape = (*(int(8 * 1.0135**scale * 1.007**side) for side in sides), 3)
        yield np.frombuffer(stream.digest(int(np.prod(shape))), np.uint8).reshape(shape)


def photographs(folder):
    return sorted(path for path in Path(folder).iterdir() if path.suffix in (".png", ".jpg"))


def digest(array):
    assert array.dtype == np.float32
    assert array.shape == (3, 224, 224)
    return hashlib.sha256(array.tobytes()).hexdigest()[:8]


def record(recipe, folder):
    run = reference(recipe)
    return {
        "library": f"{library_of(recipe)} {sys.modules[library_of(recipe)].__version__}",
        "pillow": Image.__version__,
        "seeded": " ".join(digest(run(Image.fromarray(each))) for each in seeded(SEEDED_COUNT)),
        "photographs": {
            path.name: digest(run(Image.open(path).convert("RGB"))) for path in photographs(folder)
        },
    }


if __name__ == "__main__":
    records = {recipe: record(recipe, sys.argv[1]) for recipe in RECIPES}
    RECORDED.write_text(json.dumps(records, indent=1) + "\n")
