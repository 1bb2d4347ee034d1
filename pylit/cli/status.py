"""List the tiers and their time boxes: what is due, who owns it, which lanes pass, and what to type next."""

import argparse
import json
import os
import sys
from collections.abc import Iterator

from pylit.model.options import Request
from pylit.model.project import Skip
from pylit.session import Session
from pylit.suite.project import DEFAULT_TIERS
from pylit.system import clock
from pylit.system.terminal import Palette, printable
from pylit.system.wording import counted
from pylit.tiers.evidence import Standing
from pylit.tiers.journal import recover
from pylit.tiers.policy import State
from pylit.tiers.roster import Roster, project_for, require_tiers
from pylit.tiers.survey import Boxed, Problem, Survey

VERSION = 1


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("path", nargs="?", metavar="PATH", help="only the tests at this path; by default all")
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    check = "exit with 1 on an overdue box, a box with no test, or a skip that has expired or matches nothing"
    parser.add_argument("--check", action="store_true", help=check)


def main(args: argparse.Namespace) -> int:
    today = clock.today()
    session = Session(Request(paths=(args.path or ".",)))
    project, build = project_for(session, session.request.paths)
    recover(project, session.notes)
    # git drops an empty directory, and with the last of the lower tiers the default ones are gone.
    if not project.file and not os.path.isdir(os.path.join(project.root, DEFAULT_TIERS[0].name)):
        require_tiers(project)
    roster = Roster(session, project, build)
    survey = Survey(roster, roster.scope(args.path), today, session.notes)
    unreadable = [problem for problem in survey.problems if problem.kind == "unreadable"]
    faults = sum(not p.is_warning for p in survey.problems) + sum(b.state == State.OVERDUE for b in survey.boxed)
    if args.json:
        print(json.dumps(_as_json(survey)))
    else:
        print("\n".join(_page(survey, Palette(sys.stdout))))
    if args.check and not args.json:
        found = counted(faults, "thing") if faults else "nothing"
        print(f"\nThe check found {found} to put right.")
    for problem in unreadable:
        session.notes.error(str(problem.error))
    return 2 if unreadable else 1 if args.check and faults else 0


def _page(survey: Survey, palette: Palette) -> Iterator[str]:
    project = survey.project
    yield palette.bold(printable(f"{project.name} on {survey.today}"))
    if not project.tiers:
        yield "  There are no tiers."
    width = max((len(tier.name) for tier in project.tiers), default=0)
    for tier in project.tiers:
        tests = sum(member.tier == tier for member in survey.members)
        boxes = sum(boxed.member.tier == tier for boxed in survey.boxed)
        facts = ["blocks" if tier.blocking else "does not block", f"{boxes} time-boxed" if boxes else ""]
        size = f"{tests:5} {'test ' if tests == 1 else 'tests'}"
        yield printable(f"  {tier.name:{width}} {size}  {', '.join(filter(None, facts))}")
    for state, paint in ((State.OVERDUE, palette.red), (State.DUE, palette.yellow), (State.WAITING, palette.bold)):
        if group := [boxed for boxed in survey.boxed if boxed.state == state]:
            yield paint(f"\n{state.capitalize()} ({len(group)})")
            yield from (printable(line) for boxed in group for line in _entry(survey, boxed))
    if project.skips:
        yield palette.bold(f"\nSkips ({len(project.skips)})")
        yield from (printable(f"  {_skip_line(skip)}") for skip in project.skips)
    for title, paint, warning in (("Warnings", palette.yellow, True), ("Problems", palette.red, False)):
        if problems := [p for p in survey.problems if p.is_warning == warning and p.kind != "unreadable"]:
            yield paint(f"\n{title} ({len(problems)})")
            yield from map(printable, _problem_lines(problems))


def _entry(survey: Survey, boxed: Boxed) -> Iterator[str]:
    box = boxed.box
    days = (box.end - survey.today).days
    span = counted(abs(days), "day")
    when = f"in {span}" if days > 0 else f"{span} ago" if days else "today"
    times = len(box.extensions)
    extended = {0: "never extended", 1: "extended once"}.get(times, f"extended {times} times")
    yield f"  {boxed.member.shown}: {boxed.state}; its day is {box.end}, {when}"
    yield f"    from {box.origin} since {box.since}; {f'owner {box.owner}' if box.owner else 'no owner'}; {extended}"
    yield _field("why", box.reason)
    if box.extensions:
        yield _field("then", box.extensions[-1].reason)
    if box.link:
        yield _field("link", box.link)
    if boxed.evidence:
        lanes = [f"{e.lane} {e.in_brief(survey.project.timebox.passes)}" for e in boxed.evidence]
        notes = [" (cannot run here)" if e.lane in survey.absent_lanes else "" for e in boxed.evidence]
        yield _field("lanes", "; ".join(lane + note for lane, note in zip(lanes, notes, strict=True)))
    if step := _next_step(survey, boxed):
        yield _field("next", step)


def _field(name: str, text: str) -> str:
    return f"    {name + ':':7}" + text.strip().replace("\n", "\n" + " " * 11)


def _next_step(survey: Survey, boxed: Boxed) -> str | None:
    if boxed.to is None:
        return None
    path = boxed.member.argument
    needed = [evidence for evidence in boxed.evidence if evidence.standing != Standing.UNSUPPORTED]
    if boxed.state == State.WAITING:
        passing = needed and all(evidence.streak for evidence in needed)
        return f"pylit promote {path} --early" if passing else None
    promote = f"pylit promote {path}"
    if any(evidence.lane in survey.absent_lanes for evidence in needed):
        promote += " --evidence FILE"
    if any(evidence.standing == Standing.FAILED for evidence in needed):
        return f'{promote} once it is fixed, or pylit extend {path} --for 4w --reason "..."'
    return promote


def _skip_line(skip: Skip) -> str:
    lanes = f" on {', '.join(skip.lanes)}" if skip.lanes else ""
    return f"{', '.join(skip.tests)}{lanes}, {f'until {skip.until}' if skip.until else 'with no end'}: {skip.reason}"


def _problem_lines(problems: list[Problem]) -> Iterator[str]:
    """Problems that have the same next step stand together, above it."""
    by_hint: dict[str | None, list[Problem]] = {}
    for problem in problems:
        by_hint.setdefault(problem.error.hint, []).append(problem)
    for hint, group in by_hint.items():
        yield from (f"  {problem.error}".removesuffix(f"\n  {hint}") for problem in group)
        yield f"    {hint}"


def _as_json(survey: Survey) -> dict[str, object]:
    boxes = {boxed.member.file: _box_json(survey, boxed) for boxed in survey.boxed}
    return {
        "version": VERSION,
        "today": str(survey.today),
        "tiers": [{"name": t.name, "blocking": t.blocking, "timebox": t.timebox} for t in survey.project.tiers],
        "tests": [
            {"id": m.id, "tier": m.tier.name, "blocking": m.tier.blocking, "timebox": boxes.get(m.file)}
            for m in survey.members
        ],
        "skips": [
            {"tests": s.tests, "reason": s.reason, "until": s.until and str(s.until), "lanes": s.lanes}
            for s in survey.project.skips
        ],
        "problems": [
            {"kind": p.kind, "warning": p.is_warning, "file": p.error.file, "line": p.error.line}
            | {"message": p.error.cause}
            for p in survey.problems
        ],
    }


def _box_json(survey: Survey, boxed: Boxed) -> dict[str, object]:
    box = boxed.box
    return {
        "state": boxed.state,
        "from": box.origin,
        "since": str(box.since),
        "until": str(box.end),
        "reason": box.reason,
        "owner": box.owner,
        "link": box.link,
        "extensions": [{"on": str(e.on), "until": str(e.until), "reason": e.reason} for e in box.extensions],
        "lanes": {e.lane: {"standing": e.standing, "passes": e.streak} for e in boxed.evidence},
        "next": _next_step(survey, boxed),
    }
