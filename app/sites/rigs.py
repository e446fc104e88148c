"""A site's sensors in the terms of the track readers and the stereo geometry."""

from dataclasses import astuple
from pathlib import Path

from pydantic import ValidationError

from app.errors import BadInput
from app.formats.rig import read_rig
from app.formats.tracks import Context
from app.science.flight.stereo import Module
from app.sites.schemas import RigIn, RigModule
from app.sites.tables import Sensor, Site


def from_file(path: Path, name: str) -> RigIn:
    modules = [dict(zip(RigModule.model_fields, astuple(module), strict=True)) for module in read_rig(path, name)]
    try:
        return RigIn.model_validate({"modules": modules})
    except ValidationError as error:
        problem = error.errors()[0]
        raise BadInput(f"{name}: {problem['loc'][-1]}: {problem['msg']}.") from error


def context_of(site: Site, sensor: Sensor | None) -> Context:
    if sensor is None:
        return Context(site.origin, site.timezone)
    rig = [Module(*(module[field] for field in RigModule.model_fields)) for module in sensor.rig]
    east_m, north_m = site.origin.to_local(sensor.latitude, sensor.longitude)
    sensor_m = float(east_m), float(north_m), sensor.ground_m - site.ground_m
    return Context(site.origin, site.timezone, rig, sensor_m, sensor.ground_m)
