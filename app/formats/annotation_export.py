"""Boxes on frames, written as COCO, YOLO, Pascal VOC and CSV. Each is read back by `app.formats.annotations`.

Every writer streams. `frames` is called afresh for each pass, and gives only frames that someone has annotated.
"""

import io
import json
import re
import zipfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import PurePosixPath
from typing import Any
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from app.formats.annotations import SIDES, Box, Size
from app.formats.export import csv_rows

Annotated = Callable[[], Iterable[tuple[str, Size, list[Box]]]]
NOT_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")  # one of these makes a whole document unreadable


def write_csv(frames: Annotated, species: Sequence[str]) -> Iterator[bytes]:
    """DeepForest's layout, in which a row of zeros marks an empty frame."""
    rows = (
        (name, *map(float, box.sides), box.species, box.score)
        for name, _, boxes in frames()
        for box in boxes or [Box(0, 0, 0, 0, species[0] if species else "")]
    )
    return csv_rows(("image_path", *SIDES, "label", "score"), rows)


def write_coco(frames: Annotated, species: Sequence[str]) -> Iterator[bytes]:
    categories = {name: number for number, name in enumerate(species, 1)}
    images = (
        {"id": number, "file_name": name, "width": width, "height": height}
        for number, (name, (width, height), _) in enumerate(frames(), 1)
    )

    def annotation(number: int, image: int, box: Box) -> dict[str, Any]:
        width, height = box.xmax - box.xmin, box.ymax - box.ymin
        ids = {"id": number, "image_id": image, "category_id": categories[box.species]}
        score = {} if box.score is None else {"score": box.score}
        return ids | {"bbox": [box.xmin, box.ymin, width, height], "area": width * height, "iscrowd": 0} | score

    boxes = ((image, box) for image, (_, _, boxes) in enumerate(frames(), 1) for box in boxes)
    yield b'{"info": {}, "categories": '
    yield from json_list({"id": number, "name": name} for name, number in categories.items())
    yield b', "images": '
    yield from json_list(images)
    yield b', "annotations": '
    yield from json_list(annotation(number, *found) for number, found in enumerate(boxes, 1))
    yield b"}\n"


def write_yolo(frames: Annotated, species: Sequence[str]) -> Iterator[bytes]:
    classes = {name: number for number, name in enumerate(species)}

    def line(box: Box, width: int, height: int) -> bytes:
        centre = (box.xmin + box.xmax) / 2 / width, (box.ymin + box.ymax) / 2 / height
        extent = (box.xmax - box.xmin) / width, (box.ymax - box.ymin) / height
        return f"{classes[box.species]} {' '.join(f'{share:.8f}' for share in centre + extent)}\n".encode()

    def members() -> Iterator[tuple[str, Iterable[bytes]]]:
        yield "classes.txt", [f"{name}\n".encode() for name in species]
        taken: set[str] = set()
        for name, size, boxes in frames():
            yield f"labels/{_beside(name, '.txt', taken)}", [line(box, *size) for box in boxes]

    return zipped(members())


def write_voc(frames: Annotated, species: Sequence[str]) -> Iterator[bytes]:
    def document(name: str, size: Size, boxes: list[Box]) -> bytes:
        root = Element("annotation")
        add_children(root, filename=name)
        add_children(SubElement(root, "size"), width=size[0], height=size[1], depth=3)
        for box in boxes:
            animal = add_children(SubElement(root, "object"), name=box.species, truncated=0, difficult=0)
            left, top = round(box.xmin), round(box.ymin)  # the format's readers expect whole numbers
            right, bottom = max(round(box.xmax), left + 1), max(round(box.ymax), top + 1)
            add_children(SubElement(animal, "bndbox"), xmin=left, ymin=top, xmax=right, ymax=bottom)
        indent(root)
        return tostring(root, encoding="utf-8")

    taken: set[str] = set()
    return zipped((_beside(frame[0], ".xml", taken), [document(*frame)]) for frame in frames())


def add_children(parent: Element, /, **texts: object) -> Element:
    for tag, text in texts.items():
        SubElement(parent, tag).text = NOT_XML.sub(" ", str(text))
    return parent


def json_list(items: Iterable[Any]) -> Iterator[bytes]:
    pending = bytearray(b"[")
    for number, item in enumerate(items):
        pending += (b",\n" if number else b"") + json.dumps(item, allow_nan=False).encode()
        if len(pending) > io.DEFAULT_BUFFER_SIZE:
            yield bytes(pending)
            pending.clear()
    yield bytes(pending + b"]")


class _Pipe(io.BytesIO):
    """Takes what `zipfile` writes. It cannot seek, which makes `zipfile` write straight through."""

    def tell(self) -> int:
        raise io.UnsupportedOperation

    def drain(self) -> bytes:
        written = self.getvalue()
        self.seek(0)
        self.truncate()
        return written


def zipped(members: Iterable[tuple[str, Iterable[bytes]]]) -> Iterator[bytes]:
    pipe = _Pipe()
    with zipfile.ZipFile(pipe, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, chunks in members:
            with archive.open(name, "w") as member:
                for chunk in chunks:
                    member.write(chunk)
                    if written := pipe.drain():
                        yield written
    yield pipe.drain()


def _beside(image: str, suffix: str, taken: set[str]) -> str:
    """The name of an image's annotation file. The image's suffix is kept where another image has the same stem."""
    name = str(PurePosixPath(image).with_suffix(suffix))
    name = image + suffix if name in taken else name
    taken.add(name)
    return name
