"""Simulated drone frames: a lawnmower flight over drawn grass and animals, tagged as a DJI camera tags them."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from datetime import UTC, datetime

import cv2
import numpy as np
from PIL import ExifTags, Image
from PIL.ExifTags import GPS, Base

from app.formats.annotations import Box
from app.formats.images import encode_jpeg
from app.formats.metadata import FILM_DIAGONAL_MM
from app.science.geodesy import Origin
from app.science.vision.camera import Camera, camera_from
from app.science.vision.tags import Tags

GROUND_M_PX = 0.05
EQUIVALENT_MM = 24
HEIGHT_M = 40.0
INTERVAL_S = 2.0
GPS_NOISE_M = 0.6
WANDER_M = 0.15  # between one frame and the next
COATS = {  # length and width in metres; body and head colours
    "cattle": (2.2, 0.8, (45, 38, 36), (225, 220, 210)),
    "horse": (2.3, 0.6, (128, 66, 34), (70, 38, 22)),
    "white-tailed deer": (1.5, 0.42, (184, 140, 92), (140, 100, 66)),
    "Canada goose": (0.85, 0.36, (168, 160, 148), (18, 18, 20)),
}


@dataclass(frozen=True)
class Animal:
    species: str
    east_m: float
    north_m: float
    heading_rad: float


@dataclass(frozen=True)
class Shot:
    name: str
    jpeg: bytes
    boxes: dict[int, Box]
    """By the index of the animal."""


def grass(width_m: float, length_m: float, seed: int) -> np.ndarray:
    """A field with its south-west corner at the origin, rows running north. It repeats beyond its edges."""
    random = np.random.default_rng(seed)
    size = round(width_m / GROUND_M_PX), round(length_m / GROUND_M_PX)

    def noise(grain_px: int) -> np.ndarray:
        coarse = random.standard_normal((size[1] // grain_px + 2, size[0] // grain_px + 2), dtype=np.float32)
        return cv2.resize(coarse, size, interpolation=cv2.INTER_CUBIC)

    shade, dryness = 5 * noise(2) + 6 * noise(6) + 4 * noise(24), 6 * noise(160) + 3 * noise(40)
    return cv2.merge(
        [cv2.convertScaleAbs(base + shade + dry * dryness) for base, dry in ((98, 1.6), (128, 0.7), (66, 0.7))]
    )


def herds(counts: Mapping[str, int], width_m: float, length_m: float, seed: int) -> list[Animal]:
    """A herd of each species, standing at least a body's length apart, within the middle of the field."""
    random, animals = np.random.default_rng(seed), list[Animal]()
    for species, count in counts.items():
        centre, room_m = random.uniform(0.15, 0.85, 2) * (width_m, length_m), 1.3 * COATS[species][0]
        for _ in range(count):
            place = centre
            while any(math.dist(place, (other.east_m, other.north_m)) < room_m for other in animals):
                place = place + random.normal(0, room_m, 2)
            animals.append(Animal(species, place[0], place[1], random.uniform(0, 2 * math.pi)))
    return animals


def lawnmower(lines: int, per_line: int, across_m: float, along_m: float) -> list[tuple[float, float, float]]:
    """East, north and heading of each frame."""
    return [
        (line * across_m, (per_line - 1 - step if line % 2 else step) * along_m, 180.0 * (line % 2))
        for line in range(lines)
        for step in range(per_line)
    ]


def fly(
    ground: np.ndarray,
    animals: list[Animal],
    route: list[tuple[float, float, float]],
    origin: Origin,
    start: datetime,
    size: tuple[int, int] = (2000, 1500),
    pitch_deg: float = -90.0,
    yaw_error_deg: float = 0.0,
) -> Iterator[Shot]:
    """The frames of a flight. `yaw_error_deg` is added to the tags of those flown southward."""
    random = np.random.default_rng(len(route))
    for number, (east_m, north_m, yaw_deg) in enumerate(route):
        truth = replace(
            lens(size), yaw_deg=yaw_deg + random.normal(0, 1.5), pitch_deg=pitch_deg + random.normal(0, 0.5)
        )
        steps_m = random.normal(0, WANDER_M, (len(animals), 2))
        moved = [
            replace(a, east_m=a.east_m + x, north_m=a.north_m + y) for a, (x, y) in zip(animals, steps_m, strict=True)
        ]
        pixels, boxes = photograph(ground, moved, truth, east_m, north_m)
        latitude, longitude = map(float, origin.to_geographic(*random.normal((east_m, north_m), GPS_NOISE_M)))
        yaw_deg += yaw_error_deg * (yaw_deg == 180)
        tags = replace(truth, latitude=latitude, longitude=longitude, yaw_deg=yaw_deg, pitch_deg=pitch_deg)
        tags = replace(tags, time_s=start.replace(tzinfo=UTC).timestamp() + number * INTERVAL_S)
        yield Shot(f"SIM_{number + 1:04}.JPG", with_tags(encode_jpeg(pixels), tags), boxes)


def lens(size: tuple[int, int]) -> Tags:
    """The simulated camera, looking straight down."""
    focal_px = EQUIVALENT_MM / FILM_DIAGONAL_MM * math.hypot(*size)
    return Tags(*size, height_m=HEIGHT_M, pitch_deg=-90, fov_deg=math.degrees(2 * math.atan(size[0] / 2 / focal_px)))


def photograph(
    ground: np.ndarray, animals: list[Animal], tags: Tags, east_m: float, north_m: float
) -> tuple[np.ndarray, dict[int, Box]]:
    camera = camera_from(tags, east_m, north_m)
    assert camera, "the simulated camera looks at the ground"
    from_ground = camera.ground_to_pixels() @ np.diag([GROUND_M_PX, GROUND_M_PX, 1])
    pixels = cv2.warpPerspective(ground, from_ground, (tags.width, tags.height), borderMode=cv2.BORDER_WRAP)
    boxes = {index: _draw(pixels, camera, animal) for index, animal in enumerate(animals)}
    return pixels, {index: box for index, box in boxes.items() if box}


def _draw(pixels: np.ndarray, camera: Camera, animal: Animal) -> Box | None:
    """Paint the animal if its middle is in view, and return its box."""
    length_m, width_m, body, head = COATS[animal.species]
    circle, facing = np.exp(1j * np.linspace(0, 2 * np.pi, 24)), np.exp(1j * animal.heading_rad)

    def oval(ahead: float, long: float, wide: float, shift_m: complex = 0) -> np.ndarray:
        outline = length_m * (ahead + long / 2 * circle.real) + 0.5j * wide * width_m * circle.imag
        world = animal.east_m + 1j * animal.north_m + shift_m + facing * outline
        return cv2.perspectiveTransform(np.c_[world.real, world.imag][None], camera.ground_to_pixels())[0]

    parts = [(oval(-0.12, 0.76, 1), body), (oval(0.3, 0.4, 0.4), head)]
    outline = np.vstack([points for points, _ in parts])
    low, high = outline.min(axis=0), outline.max(axis=0)
    if (abs((low + high) / 2 - camera.centre_px) > camera.centre_px).any():
        return None
    for points, colour in [(oval(0, 0.9, 1, width_m * (0.3 + 0.4j)), (52, 70, 44)), *parts]:
        cv2.fillConvexPoly(pixels, (points * 16).astype(np.int32), colour, cv2.LINE_AA, shift=4)
    (xmin, ymin), (xmax, ymax) = np.floor(low - 1).tolist(), np.ceil(high + 1).tolist()
    return Box(xmin, ymin, xmax, ymax, animal.species).trimmed((camera.width, camera.height))


def with_tags(jpeg: bytes, tags: Tags) -> bytes:
    """An untagged JPEG with EXIF and XMP put in after its start marker. Values that are None are left out."""
    exif = Image.Exif()
    exif.update({Base.Make: "Wingward", Base.Model: "Simulated camera"})
    details = exif.get_ifd(ExifTags.IFD.Exif)
    details |= {
        Base.FocalLengthIn35mmFilm: EQUIVALENT_MM,
        Base.ExifImageWidth: tags.width,
        Base.ExifImageHeight: tags.height,
    }
    if tags.time_s is not None:
        details[Base.DateTimeOriginal] = f"{datetime.fromtimestamp(tags.time_s, UTC):%Y:%m:%d %H:%M:%S}"
    for tag, value, signs in ((GPS.GPSLatitude, tags.latitude, "NS"), (GPS.GPSLongitude, tags.longitude, "EW")):
        if value is not None:
            minutes, seconds = divmod(abs(value) * 3600, 60)
            exif.get_ifd(ExifTags.IFD.GPSInfo).update({tag - 1: signs[value < 0], tag: (*divmod(minutes, 60), seconds)})
    values = {
        "RelativeAltitude": tags.height_m,
        "GimbalYawDegree": tags.yaw_deg,
        "GimbalPitchDegree": tags.pitch_deg,
        "GimbalRollDegree": tags.roll_deg,
    }
    attributes = " ".join(f'drone-dji:{name}="{value:+.2f}"' for name, value in values.items() if value is not None)
    xmp = (
        '<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">'
        f'<rdf:Description xmlns:drone-dji="http://www.dji.com/drone-dji/1.0/" {attributes}/></rdf:RDF></x:xmpmeta>'
    )
    segments = exif.tobytes(), b"http://ns.adobe.com/xap/1.0/\0" + xmp.encode()
    return b"".join([jpeg[:2], *(b"\xff\xe1" + (len(body) + 2).to_bytes(2) + body for body in segments), jpeg[2:]])
