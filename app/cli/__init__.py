"""The `wingward` command. Each module here adds its commands, and imports slow libraries only inside them."""

import importlib
import pkgutil

from app.cli.root import wingward


def main() -> None:
    for module in pkgutil.iter_modules(__path__):
        importlib.import_module(f"{__name__}.{module.name}")
    wingward(prog_name="wingward")
