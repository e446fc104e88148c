"""Pretrained weights, by name from Hugging Face or from a folder on a site with no connection."""

import os
from pathlib import Path

from safetensors import SafetensorError
from safetensors.torch import load_file
from torch import Tensor

from app.errors import BadInput

FOLDER_VARIABLE = "WINGWARD_WEIGHTS_DIR"
FILE_NAME = "model.safetensors"


def pretrained(name: str) -> dict[str, Tensor]:
    """The weights published as `name` (owner/model). They are downloaded once, and never if a folder is set."""
    folder = os.environ.get(FOLDER_VARIABLE)
    path = Path(folder, name, FILE_NAME) if folder else _download(name)
    try:
        return load_file(path)
    except (OSError, SafetensorError) as error:
        raise BadInput(f"{path} is missing or damaged. Save {_address(name)} there and try again.") from error


def _download(name: str) -> Path:
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    if isinstance(cached := try_to_load_from_cache(name, FILE_NAME), str):
        return Path(cached)
    try:
        return Path(hf_hub_download(name, FILE_NAME))
    except Exception as error:  # the client lets its HTTP library's own errors through
        raise BadInput(
            f"The pretrained weights {name} could not be downloaded ({type(error).__name__}). Nothing is lost: try "
            f"again with a connection, or save {_address(name)} as FOLDER/{name}/{FILE_NAME} and set "
            f"{FOLDER_VARIABLE}=FOLDER."
        ) from error


def _address(name: str) -> str:
    return f"https://huggingface.co/{name}/resolve/main/{FILE_NAME}"
