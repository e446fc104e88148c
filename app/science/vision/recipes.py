"""The drone paper's way of learning species: a whole network trained by SGD with momentum."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import cv2
import numpy as np
import torch
from torch import nn

from app.errors import BadInput
from app.progress import Progress, silent
from app.science.vision.networks import BLOCKS, ResNet, paper_cnn
from app.science.vision.pixels import resized
from app.science.vision.plans import Recipe
from app.science.vision.tensors import as_input, device, place
from app.science.vision.weights import pretrained

MOMENTUM = 0.9
BATCH = 8  # the paper does not give one


@dataclass(frozen=True)
class PaperModel:
    recipe: Recipe
    network: nn.Module
    classes: list[str]


def blank_network(name: str, classes: int) -> nn.Module:
    return ResNet(BLOCKS[name], classes) if name in BLOCKS else paper_cnn(classes)


def start(recipe: Recipe, species: Sequence[str]) -> PaperModel:
    """The CNN starts from random weights, and a ResNet from ImageNet's."""
    classes = sorted(set(species))
    with torch.random.fork_rng([]):
        torch.manual_seed(0)
        network = blank_network(recipe.network, len(classes))
    if recipe.network in BLOCKS:
        weights = pretrained(f"timm/{recipe.network}.tv_in1k")
        network.load_state_dict(weights | network.get_submodule("fc").state_dict(prefix="fc."))
    place(network)
    return PaperModel(recipe, network, classes)


def epochs(
    model: PaperModel, images: Sequence[np.ndarray], species: Sequence[str], progress: Progress = silent
) -> Iterator[int]:
    """Trains `model` in place, and gives the number of each epoch as it ends."""
    recipe, rng = model.recipe, np.random.default_rng(0)
    optimiser = torch.optim.SGD(model.network.parameters(), recipe.learning_rate, MOMENTUM)
    truth = torch.tensor(np.searchsorted(model.classes, species), device=device())
    for epoch in range(recipe.epochs):
        model.network.train()
        order = rng.permutation(len(images))
        for first in range(0, len(order), BATCH):
            if first % (25 * BATCH) == 0:
                progress((epoch + first / len(order)) / recipe.epochs, f"Epoch {epoch + 1} of {recipe.epochs}")
            rows = order[first : first + BATCH]
            batch = [augmented(_fitted(images[row], recipe), recipe.augmentation, rng) for row in rows]
            optimiser.zero_grad()
            nn.functional.cross_entropy(model.network(as_input(np.stack(batch))), truth[rows]).backward()
            optimiser.step()
        yield epoch + 1


def train_paper(
    recipe: Recipe, images: Sequence[np.ndarray], species: Sequence[str], progress: Progress = silent
) -> PaperModel:
    model = start(recipe, species)
    for _ in epochs(model, images, species, progress):
        if not all(weights.isfinite().all() for weights in model.network.parameters()):
            raise BadInput(f"Training blew up at a learning rate of {recipe.learning_rate:g}. Try a tenth of it.")
    return model


def classify_paper(model: PaperModel, images: Sequence[np.ndarray]) -> tuple[list[str], np.ndarray]:
    model.network.eval()
    with torch.no_grad():
        batches = (images[first : first + BATCH] for first in range(0, len(images), BATCH))
        logits = [model.network(as_input(np.stack([_fitted(one, model.recipe) for one in batch]))) for batch in batches]
    probability = torch.cat(logits).softmax(1).cpu().numpy()
    return [model.classes[best] for best in probability.argmax(1)], probability.max(1)


def augmented(image: np.ndarray, augmentation: str, rng: np.random.Generator) -> np.ndarray:
    """Turned by up to 180°, or mirrored half of the time."""
    if augmentation == "rotation":
        middle = (len(image) - 1) / 2
        return cv2.warpAffine(image, cv2.getRotationMatrix2D((middle, middle), rng.uniform(0, 180), 1), image.shape[:2])
    return image[:, ::-1] if augmentation == "flip" and rng.random() < 0.5 else image


def _fitted(image: np.ndarray, recipe: Recipe) -> np.ndarray:
    side_px = 224 if recipe.network in BLOCKS else 32
    return resized(image, side_px, side_px)
