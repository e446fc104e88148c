"""Where and how networks run: on CUDA when it is present, and else on the CPU with channels last in memory."""

from itertools import pairwise

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.utils.fusion import fuse_conv_bn_eval

IMAGENET_MEAN = (0.485, 0.456, 0.406)
IMAGENET_DEVIATION = (0.229, 0.224, 0.225)


def device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def quick_arithmetic() -> torch.autocast:
    """A context that computes in bfloat16 where the processor has instructions for it, and else in float32."""
    abilities = torch.cpu.get_capabilities()
    return torch.autocast(
        "cpu", torch.bfloat16, enabled=bool(abilities.get("avx512_bf16") or abilities.get("amx_bf16"))
    )


def as_input(images: np.ndarray) -> Tensor:
    """RGB bytes (n, height, width, 3) as the networks take them. Channels stay last in memory, which CPUs prefer."""
    pixels = torch.tensor(images, device=device()).permute(0, 3, 1, 2).float()
    mean, deviation = (255 * pixels.new_tensor(values).view(3, 1, 1) for values in (IMAGENET_MEAN, IMAGENET_DEVIATION))
    return pixels.sub_(mean).div_(deviation)


def place(network: nn.Module) -> None:
    network.to(device(), memory_format=torch.channels_last)  # type: ignore[call-overload]


def freeze(network: nn.Module) -> None:
    """Ready a network for use alone: each batch norm is folded into the convolution declared just before it."""
    network.eval().requires_grad_(False)
    for parent in list(network.modules()):
        for (first, conv), (second, norm) in pairwise(list(parent.named_children())):
            if isinstance(conv, nn.Conv2d) and isinstance(norm, nn.BatchNorm2d):
                parent.add_module(first, fuse_conv_bn_eval(conv, norm))
                parent.add_module(second, nn.Identity())
    place(network)
