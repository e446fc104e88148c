"""The `wingward` command. Each module here adds its commands, and imports slow libraries only inside them."""

from app.cli.root import wingward
from app.nouns import modules_in


def main() -> None:
    modules_in(__name__)
    wingward(prog_name="wingward")
