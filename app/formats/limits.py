"""How large users' tables and archives may be."""

from app.errors import TooLarge

MAX_BYTES = 1_000_000_000  # of a table's file, and again of what it unpacks to
MAX_ROWS = 10_000_000
MAX_COLUMNS = 2_000
MAX_CELLS = 100_000_000  # in the columns that are read
MAX_SWELLING = 200  # unpacked bytes per packed byte; a blank TIFF comes near, and tables and frames stay under 30
HARMLESS_BYTES = 256 << 20  # unpacked: below this any swelling is allowed


def check_limit(name: str, count: int, most: int, what: str) -> None:
    if count > most:
        raise TooLarge(f"{name} has more than {most:,} {what}. Split it into smaller files.")


def check_swelling(name: str, packed_bytes: int, unpacked_bytes: int) -> None:
    if unpacked_bytes > max(MAX_SWELLING * packed_bytes, HARMLESS_BYTES):
        raise TooLarge(f"{name} unpacks to over {MAX_SWELLING} times its size, as no sound file does.")


def check_unpacked(name: str, packed_bytes: int, unpacked_bytes: int) -> None:
    """For a table."""
    check_limit(name, unpacked_bytes, MAX_BYTES, "bytes when unpacked")
    check_swelling(name, packed_bytes, unpacked_bytes)
