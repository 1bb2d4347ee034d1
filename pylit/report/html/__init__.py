"""Renders the run as one self-contained web page, for `--html`.

Python writes no markup for the run. `data.py` describes it as JSON, and the scripts in this folder draw it in the
browser, starting from `page.js`. The page's Content-Security-Policy allows only its own script and style, and no
network access.
"""

import base64
import hashlib
import json
import os
from string import Template

from pylit.model.events import RunEnded
from pylit.report.html.data import page_data
from pylit.report.tier_summary import SummariseTiers
from pylit.system.files import read_bytes

_STYLES = ("page.css", "tables.css", "causes.css", "tests.css", "failure.css", "timeline.css")
_SCRIPTS = (
    *("data.js", "elements.js", "view.js", "search.js"),
    *("failure.js", "causes.js", "tests.js", "budgets.js", "timeline.js", "overview.js", "page.js"),
)


def render(run: RunEnded, summarise_tiers: SummariseTiers) -> str:
    data = json.dumps(page_data(run, summarise_tiers(run)), separators=(",", ":"))
    data = data.replace("<", "\\u003c")  # so that no test's output can close the <script> element that holds it
    style = "\n".join(map(_read_source, _STYLES))
    script = "\n".join(['"use strict";', *map(_read_source, _SCRIPTS)])
    policy = f"default-src 'none'; img-src data:; style-src {_policy_hash(style)}; script-src {_policy_hash(script)}"
    return Template(_read_source("page.html")).substitute(policy=policy, style=style, script=script, data=data)


def _read_source(name: str) -> str:
    """A browser turns CR LF into LF before it checks the policy's hashes, so the same is done here."""
    path = os.path.join(os.path.dirname(__file__), name)
    return read_bytes(path).decode().replace("\r\n", "\n")


def _policy_hash(text: str) -> str:
    digest = hashlib.sha256(text.encode()).digest()
    return f"'sha256-{base64.b64encode(digest).decode()}'"
