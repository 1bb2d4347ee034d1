"""`--html`: the run as one page that needs no other file, and can load none."""

import base64
import hashlib
import json
import os
from string import Template

from pylit.model.events import RunEnded
from pylit.report.html.data import page_data
from pylit.report.tier_summary import SummariseTiers
from pylit.system.files import read_bytes

_STYLES = ("page.css", "tests.css", "failure.css", "timeline.css")
_SCRIPTS = ("elements.js", "failure.js", "tests.js", "timeline.js", "overview.js", "page.js")


def render(run: RunEnded, summarise_tiers: SummariseTiers) -> str:
    """All the run's text goes in as JSON with no `<`, and the scripts put it on the page only as text nodes."""
    data = json.dumps(page_data(run, summarise_tiers(run)), separators=(",", ":")).replace("<", "\\u003c")
    style, script = "\n".join(map(_source, _STYLES)), '"use strict";\n' + "\n".join(map(_source, _SCRIPTS))
    policy = f"default-src 'none'; img-src data:; style-src {_digest(style)}; script-src {_digest(script)}"
    return Template(_source("page.html")).substitute(policy=policy, style=style, script=script, data=data)


def _source(name: str) -> str:
    """A browser hashes what it has parsed, in which there is no CR."""
    return read_bytes(os.path.join(os.path.dirname(__file__), name)).decode().replace("\r\n", "\n")


def _digest(text: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"
