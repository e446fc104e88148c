"""JPEG, PNG and TIFF files as upright 8-bit RGB, whatever the camera or editor wrote."""

import io
import math
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePath
from typing import BinaryIO

import numpy as np
from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError

from app.errors import BadInput, TooLarge

IMAGE_SUFFIXES = (".jpg", ".jpeg", ".png", ".tif", ".tiff")
MAX_PIXELS = 160_000_000  # above the largest survey camera, at 151 MP
MAX_SIDE_PX = 65_535  # as in JPEG; each row costs memory, however narrow
MAX_IMAGE_BYTES = 1 << 30  # such a frame as an uncompressed 16-bit TIFF
OVERVIEW_PX = 960
DEEP_GREY_MODES = ("I;16", "I;16B", "I;16L", "I", "F")
STRETCH_PERCENTILES = (0.1, 100.0)  # nothing is clipped at the top, where a thermal frame has its animals
TURNED_SIDEWAYS = (5, 6, 7, 8)  # EXIF orientations that swap width and height

Image.MAX_IMAGE_PIXELS = None  # `open_image` holds the limit, and can name the file

Source = Path | BinaryIO


def is_litter(path: PurePath) -> bool:
    """Whether this is one of the hidden files that cameras and desktops leave beside the user's own."""
    return any(part.startswith(".") or part.lower() in ("__macosx", "thumbs.db", "desktop.ini") for part in path.parts)


def list_files(folder: Path, suffixes: tuple[str, ...]) -> list[Path]:
    found = (path for path in folder.rglob("*") if path.suffix.lower() in suffixes and path.is_file())
    return sorted(path for path in found if not is_litter(path.relative_to(folder)))


def list_images(folder: Path) -> dict[str, Path]:
    """The images in and under `folder` by file name, or by path within it where two share a name."""
    paths = list_files(folder, IMAGE_SUFFIXES)
    if not paths:
        raise BadInput(f"{folder} holds no JPEG, PNG or TIFF images.")
    uses = Counter(path.name for path in paths)
    return {path.name if uses[path.name] == 1 else path.relative_to(folder).as_posix(): path for path in paths}


@contextmanager
def open_image(source: Source, name: str = "") -> Iterator[Image.Image]:
    """The image with its header read and checked. Damage found inside the block is reported by name too."""
    name = name or (source.name if isinstance(source, Path) else "The file")
    try:
        with Image.open(source, formats=("JPEG", "PNG", "TIFF")) as image:
            if image.width * image.height > MAX_PIXELS or max(image.size) > MAX_SIDE_PX:
                raise TooLarge(
                    f"{name} is {image.width} × {image.height} pixels; the limit is {MAX_PIXELS // 10**6} megapixels, "
                    f"and {MAX_SIDE_PX:,} on a side. Upload the single frames, not a stitched mosaic."
                )
            yield image
    except UnidentifiedImageError as error:
        raise BadInput(f"{name} is not a JPEG, PNG or TIFF image that can be read.") from error
    except (FileNotFoundError, PermissionError, TooLarge):
        raise
    except Exception as error:  # Pillow raises almost anything on a damaged file
        cause = str(error) or type(error).__name__
        raise BadInput(f"{name} is damaged or cut short ({cause}). Copy it from the card again.") from error


def is_turned(image: Image.Image) -> bool:
    return image.getexif().get(ExifTags.Base.Orientation) in TURNED_SIDEWAYS


def upright_size(image: Image.Image) -> tuple[int, int]:
    # Pillow already gives a TIFF's size upright.
    return (image.height, image.width) if is_turned(image) and image.format != "TIFF" else image.size


def image_size(source: Source, name: str = "") -> tuple[int, int]:
    """Width and height of the upright image."""
    with open_image(source, name) as image:
        return upright_size(image)


def read_image(source: Source, reduce: int = 1, name: str = "") -> np.ndarray:
    """Read-only upright pixels, (height, width, 3) uint8, with each side divided by `reduce` and rounded up.

    A JPEG is decoded straight to a half, a quarter or an eighth, which is faster than decoding all of it.
    """
    with open_image(source, name) as image:
        width, height = upright_size(image)
        size = math.ceil(width / reduce), math.ceil(height / reduce)
        image.draft(None, (max(image.width // reduce, 1), max(image.height // reduce, 1)))
        ImageOps.exif_transpose(image, in_place=True)
        rgb = _as_rgb(image)
        return np.asarray(rgb if rgb.size == size else rgb.resize(size, Image.Resampling.BOX))


def read_overview(source: Source, size: tuple[int, int], name: str = "") -> np.ndarray:
    """The image of `size` at the cheapest scale that keeps its longer side at least OVERVIEW_PX."""
    return read_image(source, 2 ** max(int(math.log2(max(size) / OVERVIEW_PX)), 0), name)


def encode_jpeg(rgb: np.ndarray, quality: int = 85) -> bytes:
    """Pixels alone, with nothing of the file that they came from."""
    encoded = io.BytesIO()
    Image.fromarray(rgb).save(encoded, "JPEG", quality=quality)
    return encoded.getvalue()


def _as_rgb(image: Image.Image) -> Image.Image:
    if image.mode in DEEP_GREY_MODES:
        image = Image.fromarray(_stretch(np.asarray(image, dtype=np.float32)))
    elif image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "black"), image.convert("RGBA"))
    return image if image.mode == "RGB" else image.convert("RGB")


def _stretch(values: np.ndarray) -> np.ndarray:
    """Radiometric frames use a sliver of their 16 bits, so that the top byte alone is a flat grey."""
    finite = values[np.isfinite(values)]
    low, high = map(float, np.percentile(finite, STRETCH_PERCENTILES)) if finite.size else (0.0, 0.0)
    scaled = (np.nan_to_num(values, nan=low, posinf=high, neginf=low) - low) * (255 / (high - low) if high > low else 0)
    return scaled.round().clip(0, 255).astype(np.uint8)
