"""Boxes on frames, read from COCO, YOLO, Pascal VOC and CSV files.

Boxes are in pixels of the upright image. A frame annotated with no boxes is known to be empty; a frame that no file
mentions is unannotated.
"""

import json
import math
import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Container, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path, PurePosixPath
from typing import Any

import polars as pl
import yaml
from defusedxml import ElementTree

from app.errors import BadInput
from app.formats.cells import numbers, texts, tidy
from app.formats.headers import key
from app.formats.images import is_turned, list_files, list_images, open_image, upright_size
from app.formats.limits import check_limit
from app.formats.table import Table, read_table

ANNOTATION_SUFFIXES = (".xml", ".json", ".txt", ".csv", ".names", ".yaml", ".yml")
MAX_ANNOTATION_BYTES = 256 << 20  # a million COCO boxes take about 150 MB
MAX_COCO_PARTS = 5_000_000  # lists and objects, of which a box with its outline has four
MAX_FRAME_FILE_BYTES = 8 << 20  # VOC and YOLO describe one frame; 20,000 VOC boxes take 5 MB
MAX_CLASS_LIST_BYTES = 256 << 10
SIDES = ("xmin", "ymin", "xmax", "ymax")
IMAGE_COLUMNS = ("image", "image_path", "filename", "file", "image_name", "frame")
LABEL_COLUMNS = ("species", "label", "class", "class_name")
CLASS_LISTS = ("classes.txt", "labels.txt")

Size = tuple[int, int]


@dataclass(frozen=True)
class Box:
    xmin: float
    ymin: float
    xmax: float
    ymax: float
    species: str
    score: float | None = None

    @property
    def sides(self) -> tuple[float, float, float, float]:
        return self.xmin, self.ymin, self.xmax, self.ymax

    def trimmed(self, size: Size) -> "Box":
        xmax, ymax = min(self.xmax, size[0]), min(self.ymax, size[1])
        return replace(self, xmin=max(self.xmin, 0), ymin=max(self.ymin, 0), xmax=xmax, ymax=ymax)


@dataclass(frozen=True)
class AnnotatedFrame:
    name: str
    path: Path
    size: Size
    boxes: list[Box] | None
    """None where nobody has looked; an empty list where there is known to be nothing."""


class Frames:
    """The frames that annotations may speak of. Tools write their names with other folders, case and suffix."""

    def __init__(self, sizes: Mapping[str, Size], turned: Container[str] = (), lenient: bool = False) -> None:
        self.sizes = sizes
        self.turned = turned  # those stored on their side, with an EXIF rotation
        self.lenient, self.skipped = lenient, list[str]()
        self._labels: dict[str, str] = {}  # as written, to as meant
        self._spellings: dict[str, str] = {}
        self._by_stem: dict[str, list[str]] = defaultdict(list)
        for name in sizes:
            self._by_stem[_path(name).stem].append(name)

    def find(self, written: str) -> str | None:
        """The frame that `written` means. Among frames of one stem, that whose path has the most in common."""
        if written in self.sizes:
            return written
        path = _path(written)

        def likeness(name: str) -> tuple[int, bool]:
            return len(set(_path(name).parent.parts) & set(path.parent.parts)), _path(name).suffix == path.suffix

        names = sorted(self._by_stem.get(path.stem) or self._by_stem.get(path.name, []), key=likeness, reverse=True)
        if len(names) > 1 and likeness(names[0]) == likeness(names[1]):
            raise BadInput(f"{written} could be {names[0]} or {names[1]}. Give its folder too.")
        return names[0] if names else None

    def require(self, written: str, where: str) -> str | None:
        """A frame that is not there is an error, or when `lenient` is None and is noted in `skipped`."""
        if (name := self.find(written)) is None:
            if not self.lenient:
                raise BadInput(f"{where}: there is no frame called {written}.")
            self.skipped.append(written)
        return name

    def label(self, written: str) -> str:
        """Tidied as a table's cell is. Labels that differ only in case or punctuation take the first one's spelling."""
        if written not in self._labels:
            text = tidy(pl.Series([written.encode(errors="replace").decode()]))[0] or ""  # JSON can halve a character
            self._labels[written] = self._spellings.setdefault(key(text) or text, text)
        return self._labels[written]

    def box(
        self,
        name: str,
        sides: Iterable[Any],
        species: Any,
        where: str,
        score: Any = None,
        scale: tuple[float, float] = (1, 1),
    ) -> Box:
        """A checked box on frame `name`. `scale` is the pair that turns its units to pixels."""
        species = self.label(str(species or ""))
        if not species:
            raise BadInput(f"{where}: a box has no label.")
        where = f"{where}, label “{species}”"
        scale_x, scale_y = scale
        left, top, right, bottom = (_number(value, side, where) for value, side in zip(sides, SIDES, strict=True))
        xmin, ymin, xmax, ymax = left * scale_x, top * scale_y, right * scale_x, bottom * scale_y
        if not (xmin < xmax and ymin < ymax):
            raise BadInput(f"{where}: the box {left:g}, {top:g} to {right:g}, {bottom:g} has no area.")
        width, height = self.sizes[name]
        if xmin >= width or ymin >= height or xmax <= 0 or ymax <= 0:
            raise BadInput(f"{where}: the box lies outside {name}, which is {width} × {height} pixels.")
        return Box(xmin, ymin, xmax, ymax, species, None if score is None else _number(score, "score", where))

    def scale_from(self, name: str, width: Any, height: Any, where: str) -> tuple[float, float]:
        """What turns boxes drawn on a copy of `width` by `height` into the frame's own pixels."""
        width, height = _number(width or 0, "width", where), _number(height or 0, "height", where)
        if not (width and height):
            return 1, 1
        own_width, own_height = self.sizes[name]
        if own_width != own_height and (width, height) == (own_height, own_width):
            if name not in self.turned:
                return 1, 1  # some tools write the two the wrong way round
            raise BadInput(
                f"{where}: its boxes were drawn on {name} lying on its side ({width:g} × {height:g}). "
                "Export them again from a tool that honours EXIF rotation."
            )
        return own_width / width, own_height / height


def read_folder(folder: Path) -> list[AnnotatedFrame]:
    """Every image in and under `folder`, with the boxes that the annotation files there give it."""
    paths = list_images(folder)
    places = {name: path.relative_to(folder).as_posix() for name, path in paths.items()}
    sizes, turned = {}, set()
    for name, path in paths.items():
        with open_image(path) as image:
            sizes[places[name]] = upright_size(image)
            if is_turned(image):
                turned.add(places[name])
    frames = Frames(sizes, turned)
    files = {path.relative_to(folder).as_posix(): path for path in list_files(folder, ANNOTATION_SUFFIXES)}
    classes = read_classes(files)
    found: dict[str, dict[Box, None]] = defaultdict(dict)  # a set in order: one box in two formats is one box
    for name, path in files.items():
        for frame, boxes in (read_annotations(path, name, frames, classes) or {}).items():
            found[frame] |= dict.fromkeys(boxes)
    return [
        AnnotatedFrame(name, paths[name], frames.sizes[place], list(found[place]) if place in found else None)
        for name, place in places.items()
    ]


def read_annotations(path: Path, name: str, frames: Frames, classes: Mapping[int, str]) -> dict[str, list[Box]] | None:
    """The boxes on each frame that file `name` speaks of, or None if it is some other kind of file."""
    readers: dict[str, Callable[[Path, str, Frames], dict[str, list[Box]] | None]] = {
        ".xml": _read_voc,
        ".json": _read_coco,
        ".csv": _read_csv,
        ".txt": partial(_read_yolo, classes=classes),
    }
    reader = readers.get(_path(name).suffix)
    if reader is None or is_class_list(name) or (found := reader(path, name, frames)) is None:
        return None
    return {frame: [box.trimmed(frames.sizes[frame]) for box in boxes] for frame, boxes in found.items()}


def read_box_table(path: Path, name: str) -> Table:
    check_limit(name, path.stat().st_size, MAX_ANNOTATION_BYTES, "bytes")
    return read_table(path, name, expect=[*IMAGE_COLUMNS, *SIDES, *LABEL_COLUMNS])


def table_boxes(table: Table, frames: Frames) -> Iterator[tuple[str, Box | None]]:
    """Each row's frame and box. A row of zeros or blanks, as DeepForest marks an empty frame, has no box."""
    score = table.find("score", "confidence")
    columns = (
        table.lines,
        texts(table, table.require(*IMAGE_COLUMNS)).required().strict(),
        texts(table, table.require(*LABEL_COLUMNS)).strict(),
        numbers(table, score).strict() if score else pl.repeat(None, len(table), eager=True),
        *(numbers(table, table.require(side)).strict() for side in SIDES),
    )
    for line, image, species, confidence, *sides in zip(*columns, strict=True):
        where = f"{table.name}, line {line}"
        if frame := frames.require(image, where):
            yield frame, frames.box(frame, sides, species, where, confidence) if any(sides) else None


def is_class_list(name: str) -> bool:
    return _path(name).name in CLASS_LISTS or _path(name).suffix in (".names", ".yaml", ".yml")


def read_classes(files: Mapping[str, Path]) -> dict[int, str]:
    """YOLO's class names by number, from the last of `files` that lists them."""
    for name in filter(is_class_list, reversed(list(files))):
        text = _text(files[name], name, MAX_CLASS_LIST_BYTES)
        if _path(name).suffix in (".yaml", ".yml"):
            try:
                settings = yaml.load(text, yaml.BaseLoader)  # everything stays text, a class called "no" or "7" too
            except (yaml.YAMLError, RecursionError, ValueError, OverflowError) as error:
                raise BadInput(f"{name} is not valid YAML: {error}") from error
            names = settings.get("names") if isinstance(settings, dict) else None
        else:
            names = text.strip().splitlines()
        if isinstance(names, list):
            names = {str(number): label for number, label in enumerate(names)}
        if isinstance(names, dict):
            return {int(n): label for n, label in names.items() if re.fullmatch(r"\d{1,9}", n) and type(label) is str}
    return {}


def _read_csv(path: Path, name: str, frames: Frames) -> dict[str, list[Box]] | None:
    table = read_box_table(path, name)
    if not any(map(table.find, SIDES)):
        return None
    found: dict[str, list[Box]] = defaultdict(list)
    for frame, box in table_boxes(table, frames):
        found[frame] += [box] if box else []
    return found


def _read_voc(path: Path, name: str, frames: Frames) -> dict[str, list[Box]] | None:
    try:
        root = ElementTree.fromstring(_content(path, name, MAX_FRAME_FILE_BYTES))
    except (ElementTree.ParseError, LookupError, ValueError) as error:
        raise BadInput(f"{name} is not valid XML: {error}.") from error
    if root.tag != "annotation":
        return None
    # The file's own name comes first: renaming a pair of files leaves the old name inside.
    frame = frames.find(name) or frames.require(root.findtext("filename", "").strip() or name, name)
    if frame is None:
        return {}
    scale = frames.scale_from(frame, root.findtext("size/width"), root.findtext("size/height"), name)
    boxes = []
    for number, animal in enumerate(root.findall("object"), 1):
        sides = [animal.findtext(f"bndbox/{side}") for side in SIDES]
        boxes.append(frames.box(frame, sides, animal.findtext("name"), f"{name}, object {number}", scale=scale))
    return {frame: boxes}


def _read_coco(path: Path, name: str, frames: Frames) -> dict[str, list[Box]] | None:
    data = _content(path, name, MAX_ANNOTATION_BYTES)
    check_limit(name, data.count(b"[") + data.count(b"{"), MAX_COCO_PARTS, "lists and objects")
    try:
        coco = json.loads(data)
    except (ValueError, RecursionError) as error:
        raise BadInput(f"{name} is not valid JSON: {error}.") from error
    if not (isinstance(coco, dict) and "images" in coco):
        return None
    try:
        labels = {category["id"]: category["name"] for category in coco.get("categories", [])}
        images = {}
        for image in coco["images"]:
            frame = frames.require(image["file_name"], name)
            size = image.get("width"), image.get("height")
            images[image["id"]] = frame, frames.scale_from(frame, *size, name) if frame else (1, 1)
        found: dict[str, list[Box]] = {frame: [] for frame, _ in images.values() if frame}
        for number, animal in enumerate(coco.get("annotations", []), 1):
            where = f"{name}, annotation {animal.get('id', number)}"
            for field, listed in (("image_id", images), ("category_id", labels)):
                if animal[field] not in listed:
                    raise BadInput(f"{where}: the file does not list its {field} {animal[field]!r}.")
            frame, scale = images[animal["image_id"]]
            if frame is None:
                continue
            x, y, width, height = (_number(value, "bbox", where) for value in animal["bbox"])
            sides = x, y, x + width, y + height
            found[frame].append(
                frames.box(frame, sides, labels[animal["category_id"]], where, animal.get("score"), scale)
            )
    except KeyError as error:
        raise BadInput(f"{name} is not complete COCO: an entry has no {error}.") from error
    except (TypeError, ValueError, AttributeError) as error:
        raise BadInput(f"{name} is not laid out as COCO: {error}.") from error
    return found


def _read_yolo(path: Path, name: str, frames: Frames, classes: Mapping[int, str]) -> dict[str, list[Box]] | None:
    if (frame := frames.find(name)) is None:
        return None  # a read-me, or a list of training images
    return {frame: list(_yolo_boxes(_text(path, name, MAX_FRAME_FILE_BYTES), name, frame, frames, classes))}


def _yolo_boxes(text: str, name: str, frame: str, frames: Frames, classes: Mapping[int, str]) -> Iterator[Box]:
    for number, line in enumerate(text.splitlines(), 1):
        if not (words := line.split()):
            continue
        where = f"{name}, line {number}"
        kind, *values = (_number(word, "a value", where) for word in words)
        if kind not in classes:
            raise BadInput(f"{where}: class {kind:g} has no name. Add the classes.txt or data.yaml that lists it.")
        if len(values) in (4, 5):
            x, y, width, height = values[:4]
            sides = x - width / 2, y - height / 2, x + width / 2, y + height / 2
        elif len(values) >= 6 and len(values) % 2 == 0:  # an outline or a turned box
            sides = min(values[::2]), min(values[1::2]), max(values[::2]), max(values[1::2])
        else:
            raise BadInput(f"{where}: expected a class, then the centre, width and height as shares of the image.")
        score = values[4] if len(values) == 5 else None
        yield frames.box(frame, sides, classes[int(kind)], where, score, frames.sizes[frame])


def _path(name: str) -> PurePosixPath:
    """macOS stores the accents in a file's name apart from their letters."""
    return PurePosixPath(unicodedata.normalize("NFC", name).strip().replace("\\", "/").lower())


def _content(path: Path, name: str, most_bytes: int) -> bytes:
    check_limit(name, path.stat().st_size, most_bytes, "bytes")
    return path.read_bytes()


def _text(path: Path, name: str, most_bytes: int) -> str:
    try:
        return _content(path, name, most_bytes).decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise BadInput(f"{name} is not UTF-8 text. Save it as UTF-8.") from error


def _number(value: Any, what: str, where: str) -> float:
    try:
        number = float(value)
    except (TypeError, ValueError, OverflowError):
        number = math.nan
    if not math.isfinite(number):
        raise BadInput(f"{where}: {what} is {'missing' if value is None else f'“{value}”, not a number'}.")
    return number
