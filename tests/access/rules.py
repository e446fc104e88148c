"""The .txt files here say who may call each route.

That is `anyone`, `signed-in`, `owner`, `member` (any person's role at the site), or a list of roles, which always
admits the site's admins too.
"""

import re
from pathlib import Path

LINES = [
    line.split() for table in sorted(Path(__file__).parent.glob("*.txt")) for line in table.read_text().split("\n")
]
RULES = {(method, path): set(who) for method, path, *who in filter(None, LINES)}


def filled(path, site_id, other_ids):
    return re.sub(r"\{.*?\}", str(other_ids), path.replace("{site_id}", str(site_id)))
