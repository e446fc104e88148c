"""The detector's first stage: a small network that marks the centre and size of whatever might be an animal."""

import math

import cv2
import numpy as np
import torch
from torch import Tensor, nn

from app.science.vision.boxes import around, distinct, within
from app.science.vision.pixels import summits
from app.science.vision.tensors import as_input, quick_arithmetic

ANIMAL_PX = 14  # frames are scaled until the smallest species is about this size
CELL_PX = 2  # the map's resolution: fine enough to part animals that stand side by side
COARSEST_PX = 8  # the network's largest stride
HALO_PX = 48  # farther than any cell can see, so that tiles join without a seam
TILE_PX = 768
SAME_ANIMAL = 0.45  # intersection over union


def _layer(inputs: int, outputs: int, kernel: int = 3, stride: int = 1, dilation: int = 1) -> nn.Module:
    conv = nn.Conv2d(inputs, outputs, kernel, stride, dilation * (kernel // 2), dilation, bias=False)
    return nn.Sequential(conv, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


class Finder(nn.Module):
    """Gives three maps: the logit of an animal's centre, and the logarithms of its width and height in ANIMAL_PX."""

    def __init__(self) -> None:
        super().__init__()
        self.fine = nn.Sequential(_layer(3, 16, stride=2), _layer(16, 32, stride=2), _layer(32, 32))
        self.coarse = nn.Sequential(
            _layer(32, 64, stride=2), _layer(64, 64), _layer(64, 64, dilation=2), _layer(64, 32, kernel=1)
        )
        self.merge = _layer(32, 32)
        self.maps = nn.Conv2d(32, 3 * 4, 1)
        self.maps.state_dict()["bias"][:4] = -5  # nearly all ground is empty

    def forward(self, x: Tensor) -> Tensor:
        fine = self.fine(x)
        merged = self.merge(fine + nn.functional.interpolate(self.coarse(fine), scale_factor=2))
        return nn.functional.pixel_shuffle(self.maps(merged), 2).float()


def scan(finder: nn.Module, image: np.ndarray) -> np.ndarray:
    """The three maps of a whole frame. Tiles are joined before any animal is picked, so none is cut or doubled."""
    height, width = image.shape[:2]
    (down, tall), (across, wide) = _tiling(height), _tiling(width)
    margins = HALO_PX, down * tall - height + HALO_PX, HALO_PX, across * wide - width + HALO_PX
    padded = cv2.copyMakeBorder(image, *margins, cv2.BORDER_REPLICATE)
    inner = slice(HALO_PX // CELL_PX, -HALO_PX // CELL_PX)

    def tile(row: int, column: int) -> np.ndarray:
        pixels = padded[None, row * tall :, column * wide :][:, : tall + 2 * HALO_PX, : wide + 2 * HALO_PX]
        return finder(as_input(pixels))[0, :, inner, inner].cpu().numpy()

    with torch.no_grad(), quick_arithmetic():
        maps = np.block([[tile(row, column) for column in range(across)] for row in range(down)])
    return maps[:, : math.ceil(height / CELL_PX), : math.ceil(width / CELL_PX)]


def _tiling(length_px: int) -> tuple[int, int]:
    """The number and length of equal tiles that cover a side."""
    count = math.ceil(length_px / TILE_PX)
    return count, math.ceil(length_px / count / COARSEST_PX) * COARSEST_PX


def propose(finder: nn.Module, image: np.ndarray, least_heat: float, most: int) -> tuple[np.ndarray, np.ndarray]:
    """Boxes in `image`, and their heat from 0 to 1, hottest first."""
    maps = scan(finder, image)
    rows, columns = summits(maps[0], math.log(least_heat / (1 - least_heat)), most)
    logit, *log_extent = maps[:, rows, columns].astype(np.float64)
    extent = ANIMAL_PX * np.exp(np.clip(log_extent, -1.5, 3)).T
    boxes = within(around((np.column_stack([columns, rows]) + 0.5) * CELL_PX, extent), image)
    heat = 1 / (1 + np.exp(-logit))
    kept = distinct(boxes, heat, SAME_ANIMAL)
    return boxes[kept], heat[kept]
