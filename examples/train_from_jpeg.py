"""Trains a small model for a few steps. Workers only read files; their bytes become batches here.

python examples/train_from_jpeg.py FOLDER [DEVICE]

FOLDER has a folder of pictures for each class.
"""

import itertools
import sys
from pathlib import Path
from typing import Any

import timm
import torch
import trilobe
from torchvision.datasets import ImageFolder

BATCH_SIZE, STEPS = 8, 3


def read_bytes(path: str) -> bytes:
    return Path(path).read_bytes()


def train(folder: str, device: str) -> None:
    dataset = ImageFolder(folder, loader=read_bytes)
    loader: Any = torch.utils.data.DataLoader(dataset, BATCH_SIZE, shuffle=True, num_workers=2)
    original = timm.data.create_transform(224, is_training=True, auto_augment="rand-m9-mstd0.5")
    transform = trilobe.accelerate(original, device)
    model = timm.create_model("resnet10t", num_classes=len(dataset.classes)).to(device)
    optimizer = torch.optim.SGD(model.parameters(), lr=0.01)
    for step, (files, labels) in enumerate(itertools.islice(loader, STEPS)):
        loss = torch.nn.functional.cross_entropy(model(transform(list(files))), labels.to(device))
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        print(f"step {step}: loss {loss.item():.3f}")


if __name__ == "__main__":
    train(sys.argv[1], sys.argv[2] if len(sys.argv) > 2 else "cpu")
