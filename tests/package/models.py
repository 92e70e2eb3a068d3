"""Each model's class of image processor, and its settings where they are not the class's own."""

import copy

IMAGENET = {"image_mean": [0.485, 0.456, 0.406], "image_std": [0.229, 0.224, 0.225]}
HALVES = {"image_mean": [0.5] * 3, "image_std": [0.5] * 3}
SCANS = {"pan_and_scan_min_crop_size": 64, "pan_and_scan_max_num_crops": 4}


def square(side):
    return {"height": side, "width": side}


MODELS = {
    "clip": ("CLIP", {}),
    "clip-padded": (
        "CLIP",
        {"size": 100, "crop_size": 131, "do_pad": True, "pad_size": square(140)},
    ),
    "siglip": ("Siglip", {"size": square(384)}),
    "siglip2": ("Siglip2", {}),
    "vit": ("ViT", {}),
    "dinov2": ("Bit", {"size": {"shortest_edge": 256}, **IMAGENET}),
    "dinov3": ("DINOv3ViT", {}),
    "convnext": ("ConvNext", {"size": {"shortest_edge": 224}, "crop_pct": 0.875, **IMAGENET}),
    "convnext-384": ("ConvNext", {}),
    "detr": ("Detr", {}),
    "rt-detr": ("RTDetr", {}),
    "sam": ("Sam", {}),
    "sam2": ("Sam2", {}),
    "qwen2-vl": ("Qwen2VL", {"size": {"shortest_edge": 3136, "longest_edge": 12845056}}),
    "qwen3-vl": (
        "Qwen2VL",
        {"size": {"shortest_edge": 65536, "longest_edge": 400000}, "patch_size": 16, **HALVES},
    ),
    "llava-next": ("LlavaNext", {"size": {"shortest_edge": 336}, "crop_size": square(336)}),
    "llava-onevision": ("LlavaOnevision", HALVES),
    "internvl": ("GotOcr2", {"size": square(448), "crop_to_patches": True, **IMAGENET}),
    "got-ocr2": ("GotOcr2", {}),
    "idefics3": ("Idefics3", {"return_row_col_info": True}),
    "smolvlm": (
        "SmolVLM",
        {"size": {"longest_edge": 1024}, "max_image_size": {"longest_edge": 512}},
    ),
    "smolvlm-whole": ("SmolVLM", {"do_image_splitting": False}),
    "gemma3": ("Gemma3", {"size": square(896)}),
    "gemma3-scanned": (
        "Gemma3",
        {"do_pan_and_scan": True, "pan_and_scan_min_ratio_to_activate": 1.2, **SCANS},
    ),
    "gemma4": ("Gemma4", {}),
    "pixtral": ("Pixtral", {}),
    "mllama": ("Mllama", {"size": square(560)}),
}


def processor_of(model, backend="", **more):
    """None if transformers has no such back end for it."""
    import transformers

    name, settings = MODELS[model]
    cls = getattr(transformers, f"{name}ImageProcessor{backend}", None)
    return cls and cls(**copy.deepcopy({**settings, **more}))
