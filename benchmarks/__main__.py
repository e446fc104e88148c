"""`python -m benchmarks NAME [--data DIR]` prints figures, the headline last, and exits 0 when the target is met.

Each benchmark is a module here with `run(data: Path | None) -> bool`. Without `--data` its input is simulated.
"""

import argparse
import importlib
import pkgutil
import sys
from pathlib import Path

import benchmarks

if __name__ == "__main__":
    names = [module.name for module in pkgutil.iter_modules(benchmarks.__path__) if not module.name.startswith("_")]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name", choices=names)
    parser.add_argument("--data", type=Path, help="a folder of real data sets")
    options = parser.parse_args()
    sys.exit(not importlib.import_module(f"benchmarks.{options.name}").run(options.data))
