import io

import numpy as np
import pytest
from PIL import ExifTags, Image
from PIL.ExifTags import GPS, Base
from PIL.PngImagePlugin import PngInfo

from app.formats.metadata import read_tags
from app.science.vision.camera import camera_from
from app.science.vision.tags import why_unplaced

POSITION = {
    GPS.GPSLatitudeRef: "S",
    GPS.GPSLatitude: (34, 30, 0),
    GPS.GPSLongitudeRef: "W",
    GPS.GPSLongitude: (58, 15, 0),
}
LENS = {Base.FocalLengthIn35mmFilm: 36}  # one image width, on a 3:2 frame


def dji(yaw=0, pitch=-90, roll=0, **more):
    values = {"RelativeAltitude": 30, "GimbalYawDegree": yaw, "GimbalPitchDegree": pitch, "GimbalRollDegree": roll}
    return (
        "<rdf:Description " + " ".join(f'drone-dji:{key}="{value:+}"' for key, value in (values | more).items()) + "/>"
    )


def tagged(size=(300, 200), xmp=None, details=LENS, gps=POSITION, root=None):
    exif = Image.Exif()
    exif.update(root or {})
    exif.get_ifd(ExifTags.IFD.Exif).update(details)
    exif.get_ifd(ExifTags.IFD.GPSInfo).update(gps)
    file = io.BytesIO()
    Image.new("RGB", size).save(file, "JPEG", exif=exif, xmp=(dji() if xmp is None else xmp).encode())
    return read_tags(file)


def ground(tags, x, y):
    return camera_from(tags).to_ground(np.array([[x, y]]))[0].tolist()


def test_position_and_scale():
    tags = tagged()
    assert (tags.latitude, tags.longitude) == (-34.5, -58.25)
    assert camera_from(tags).scale_m_px == pytest.approx(0.1)


@pytest.mark.parametrize(
    ("xmp", "top_middle"),
    [
        (dji(), [0, 10]),
        (dji(yaw=90), [10, 0]),
        (dji(yaw=180, roll=180), [0, 10]),  # how some gimbals spell the first
        (dji(pitch=-45), [0, 60]),  # 45° plus atan(1/3) from the vertical
        ("<s:Height>30</s:Height><s:Heading>90</s:Heading><s:PitchAngle>0</s:PitchAngle>", [10, 0]),
        ("<x Camera:AboveGroundAltitude='60/2' Camera:Yaw='0' Camera:Pitch='45' Camera:Roll='0'/>", [0, 60]),
    ],
)
def test_attitude_puts_the_top_of_the_frame_where_it_belongs(xmp, top_middle):
    assert ground(tagged(xmp=xmp), 150, 0) == pytest.approx(top_middle, abs=1e-6)


def test_an_exif_rotation_turns_the_pixels_and_not_the_ground():
    tags = tagged(root={Base.Orientation: 6})
    assert (tags.width, tags.height) == (200, 300)
    assert ground(tags, 200, 150) == pytest.approx([0, 10], abs=1e-6)  # the sensor's top is now on the right


@pytest.mark.parametrize("kind", ["TIFF", "PNG"])
def test_tags_are_read_from_tiff_and_png_too(kind):
    exif, file, text = Image.Exif(), io.BytesIO(), PngInfo()
    exif.update({ExifTags.IFD.Exif: LENS, ExifTags.IFD.GPSInfo: POSITION})
    text.add_itxt("XML:com.adobe.xmp", dji())
    options = (
        {"tiffinfo": {**exif, Base.XMLPacket: dji().encode()}} if kind == "TIFF" else {"exif": exif, "pnginfo": text}
    )
    Image.new("I;16", (300, 200)).save(file, kind, **options)
    assert read_tags(file) == tagged()


def test_a_resized_copy_keeps_its_footprint():
    details = {Base.FocalLength: 6, Base.FocalPlaneXResolution: 5000, Base.FocalPlaneResolutionUnit: 3}
    tags = tagged(details=details | {Base.ExifImageWidth: 3000, Base.ExifImageHeight: 2000})
    assert camera_from(tags).scale_m_px == pytest.approx(0.1)


def test_a_known_sensor_stands_in_for_the_35_mm_tag_and_xmp_may_be_inside_exif():
    tags = tagged((400, 300), "", {Base.FocalLength: 7.4, Base.XMLPacket: dji().encode()}, root={Base.Model: "XT2\0\0"})
    assert camera_from(tags).scale_m_px == pytest.approx(30 / 400)


def test_an_oblique_footprint_stops_short_of_the_horizon():
    camera = camera_from(tagged(xmp=dji(pitch=-20)))
    assert np.hypot(*camera.footprint().T).max() == pytest.approx(30 / np.tan(np.radians(15)))
    assert np.isnan(camera.to_ground(np.array([[150, 0]]))).all()


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"xmp": dji(pitch=1)}, "looks at the horizon"),
        ({"xmp": dji(RelativeAltitude=-3)}, "too low"),
        ({"xmp": "", "gps": {}}, "Missing: position, height above ground, camera pitch, heading."),
        ({"xmp": dji(CalibratedOpticalCenterX=2000, CalibratedOpticalCenterY=1500)}, "cut to 300 × 200 from 4000"),
        ({"size": (212, 200)}, "the image was cut"),
        ({"details": {Base.FocalLength: 8}}, "sensor is not known"),
        ({"details": LENS | {Base.DigitalZoomRatio: 2}}, "2× digital zoom"),
    ],
)
def test_a_frame_that_cannot_be_placed_says_why(options, reason):
    tags = tagged(**options)
    assert camera_from(tags) is None
    assert reason in why_unplaced(tags)


def test_a_receiver_without_a_fix_is_not_in_the_gulf_of_guinea():
    assert tagged(gps=POSITION | {GPS.GPSLatitude: (0, 0, 0), GPS.GPSLongitude: (0, 0, 0)}).latitude is None
