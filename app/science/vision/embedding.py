"""What a crop looks like, as a vector from the first blocks of a frozen DINOv2."""

import math
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from app.progress import Progress, silent
from app.science.vision.pixels import resized
from app.science.vision.tensors import as_input, device, quick_arithmetic
from app.science.vision.weights import pretrained

BACKBONE = "facebook/dinov2-small"
DEPTH = 7  # of its 12 blocks: later ones describe everyday objects, and told animals from above apart less well
WIDTH, HEADS, PATCH_PX = 384, 6, 14
LEAST_PX, MOST_PX = 56, 112  # 140 px takes 1.7 times as long, for little gain in cross-validation
CENTRE_SPREAD = 0.17  # of the side: weighs the animal above the ground around it
BATCH_PATCHES = 1024


class Embedder(nn.Module):
    def __init__(self, side_px: int) -> None:
        super().__init__()
        self.side_px = side_px
        self.patches = nn.Conv2d(3, WIDTH, PATCH_PX, PATCH_PX)
        self.positions = nn.Parameter(torch.empty(1 + (side_px // PATCH_PX) ** 2, WIDTH))
        self.blocks = nn.Sequential(*(Attention() for _ in range(DEPTH)))
        self.norm = nn.LayerNorm(WIDTH, 1e-6)

    def forward(self, x: Tensor) -> Tensor:
        tokens = nn.functional.pad(self.patches(x).flatten(2).transpose(1, 2), (0, 0, 1, 0)) + self.positions
        tokens = self.norm(self.blocks(tokens))
        across = self.side_px // PATCH_PX
        offset = (torch.arange(across, device=x.device) + 0.5) / across - 0.5
        weight = (-(offset[:, None] ** 2 + offset**2).flatten() / (2 * CENTRE_SPREAD**2)).softmax(0)
        return torch.cat([tokens[:, 0], (tokens[:, 1:] * weight[:, None]).sum(1)], 1)


class Attention(nn.Module):
    """One transformer block."""

    def __init__(self) -> None:
        super().__init__()
        self.norm1, self.norm2 = nn.LayerNorm(WIDTH, 1e-6), nn.LayerNorm(WIDTH, 1e-6)
        self.qkv, self.mix = nn.Linear(WIDTH, 3 * WIDTH), nn.Linear(WIDTH, WIDTH)
        self.widen, self.narrow = nn.Linear(WIDTH, 4 * WIDTH), nn.Linear(4 * WIDTH, WIDTH)

    def forward(self, x: Tensor) -> Tensor:
        query, key, value = self.qkv(self.norm1(x)).unflatten(2, (3, HEADS, -1)).permute(2, 0, 3, 1, 4)
        x = x + self.mix(nn.functional.scaled_dot_product_attention(query, key, value).transpose(1, 2).flatten(2))
        return x + self.narrow(nn.functional.gelu(self.widen(self.norm2(x))))


def embedder_from(side_px: int, state: dict[str, Tensor]) -> Embedder:
    with torch.device("meta"):  # spares filling 12 million weights with random numbers
        embedder = Embedder(side_px)
    embedder.load_state_dict({name: value.float() for name, value in state.items()}, assign=True)
    return embedder.to(device()).eval()


def pretrained_embedder(crop_sides_px: Sequence[float] | np.ndarray) -> Embedder:
    """An embedder whose input is as large as most of these crops, so that small animals cost little."""
    across = math.ceil(np.clip(np.percentile(crop_sides_px, 75), LEAST_PX, MOST_PX) / PATCH_PX)
    published = pretrained(BACKBONE)
    positions = published["embeddings.position_embeddings"][0]
    grid = positions[1:].T.unflatten(1, (math.isqrt(len(positions)), -1))
    grid = nn.functional.interpolate(grid[None], (across, across), mode="bicubic")[0].flatten(1).T
    state = {"positions": torch.cat([positions[:1] + published["embeddings.cls_token"][0], grid])}
    for kind in ("weight", "bias"):
        state[f"patches.{kind}"] = published[f"embeddings.patch_embeddings.projection.{kind}"]
        state[f"norm.{kind}"] = published[f"layernorm.{kind}"]
        for block in range(DEPTH):
            state |= _block_state(published, block, kind)
    # Models are stored at half precision, so they learn from those very numbers.
    return embedder_from(across * PATCH_PX, {name: value.half() for name, value in state.items()})


def _block_state(published: dict[str, Tensor], block: int, kind: str) -> dict[str, Tensor]:
    def part(name: str, gain: str = "") -> Tensor:
        value = published[f"encoder.layer.{block}.{name}.{kind}"]
        return (value.t() * published[f"encoder.layer.{block}.{gain}.lambda1"]).t() if gain else value

    parts = {
        "norm1": part("norm1"),
        "norm2": part("norm2"),
        "qkv": torch.cat([part(f"attention.attention.{name}") for name in ("query", "key", "value")]),
        "mix": part("attention.output.dense", "layer_scale1"),
        "widen": part("mlp.fc1"),
        "narrow": part("mlp.fc2", "layer_scale2"),
    }
    return {f"blocks.{block}.{name}.{kind}": value.contiguous() for name, value in parts.items()}


def embed(embedder: Embedder, crops: Sequence[np.ndarray], progress: Progress = silent) -> np.ndarray:
    """(crops, 768) from RGB crops of any size."""
    side, vectors = embedder.side_px, np.empty((len(crops), 2 * WIDTH), np.float32)
    step = BATCH_PATCHES // (side // PATCH_PX) ** 2
    with torch.no_grad(), quick_arithmetic():
        for start in range(0, len(crops), step):
            progress(start / len(crops), "Describing crops")
            batch = np.stack([resized(crop, side, side) for crop in crops[start : start + step]])
            vectors[start : start + step] = embedder(as_input(batch)).float().cpu().numpy()
    return vectors
