"""One log format for every process: lines of text, or of JSON."""

import logging

from pythonjsonlogger.json import JsonFormatter

from app.settings import settings


def configure() -> None:
    handler = logging.StreamHandler()
    if settings().log_format == "json":
        handler.setFormatter(JsonFormatter(["levelname", "name", "process", "message"], timestamp=True))
    logging.basicConfig(format="%(asctime)s %(levelname)s %(name)s: %(message)s", handlers=[handler])
    for package in ("app", "worker"):  # libraries stay at warnings: below that, they log addresses that hold secrets
        logging.getLogger(package).setLevel(settings().log_level)
