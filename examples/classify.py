"""Classifies a picture with a model from Hugging Face, through its processor and the stand-in.

python examples/classify.py PICTURE [DEVICE]
"""

import sys

import torch
import trilobe
from transformers import AutoImageProcessor, AutoModelForImageClassification

MODEL = "microsoft/resnet-50"


@torch.inference_mode()
def classify(path: str, device: str) -> None:
    model = AutoModelForImageClassification.from_pretrained(MODEL).to(device)
    original = AutoImageProcessor.from_pretrained(MODEL)
    processor = trilobe.accelerate(original, device)
    logits = model(**processor(path, return_tensors="pt")).logits
    expected = model(**original(path, return_tensors="pt").to(device)).logits
    print(model.config.id2label[logits.argmax().item()])
    print("the original's logits:", torch.equal(logits, expected))


if __name__ == "__main__":
    classify(sys.argv[1], sys.argv[2] if len(sys.argv) > 2 else "cpu")
