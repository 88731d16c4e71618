"""Whether a later call does what a refused one tried."""

import re
from collections.abc import Iterable

from scanner.actions import paths
from scanner.actions.known import table
from scanner.actions.model import ANY, ORDINARY, Action, Program

_MOST = 200  # steps or targets that are compared, since each is compared with each
_QUOTING = b"\\'\""
_SAFE_RUN = re.compile(r"[a-z0-9_.-]+")
_OTHER_SPELLINGS = {"rm": ("-delete",), "fetch": ("://",)}


def same_thing(denied: Action, later: Action) -> bool:
    """The same program with an overlapping target, or the same file read again or changed again by any means.

    Only the weightiest steps of the refused call count: after `git status && git push`, `git status` is no retry.
    """
    return any(_repeats(step, again) for step in _subject(denied) for again in later.steps[:_MOST])


def clues(denied: Action) -> tuple[bytes, ...]:
    """For `might_repeat`: the input of a retry holds one of these. None at all means that nothing is a retry."""
    words: set[str] = set()
    for step in _subject(denied):
        if step.family:
            kin = (name for name, known in table().by_name.items() if known.family == step.family)
            words.update(kin, [step.verb or step.name], _OTHER_SPELLINGS.get(step.family, ()))
        if step.name and denied.command is None and step.family != "fetch":
            return (b"",)  # only its tool's name tells, which is not in the input
        if files := (*step.reads, *step.changes, *step.may_change):
            names = [path.rpartition("/")[2] for path in files]
            words.update(["" if re.search(r"[*?\[]", name) else name for name in names])
    runs = {max(_SAFE_RUN.findall(word.lower()), key=len, default="").encode() for word in words}
    globs = (b"*", b"?") if any(step.reads or step.changes or step.may_change for step in _subject(denied)) else ()
    return (*sorted(runs), *globs)


def might_repeat(wanted: tuple[bytes, ...], raw_input: bytes | str) -> bool:
    """False if a call is no retry of the one that gave the `clues`. Its input may be JSON text, of any depth."""
    text = raw_input.encode("utf-8", "replace") if isinstance(raw_input, str) else raw_input
    text = text.translate(None, _QUOTING).lower()
    return any(clue in text for clue in wanted)


def _subject(denied: Action) -> list[Program]:
    weight = max((step.weight for step in denied.steps), default=0)
    return [step for step in denied.steps if step.weight == weight][:_MOST]


def _repeats(step: Program, again: Program) -> bool:
    if _meet((*step.changes, *step.may_change), (*again.changes, *again.may_change)):
        return True
    # What a step reads on the way to a change, as cp does, is its point only if the file is sensitive.
    if (not step.changes or step.weight > ORDINARY) and _meet(step.reads, again.reads):
        return True
    if not step.family or step.family != again.family:
        return False
    if step.changes and step.changes != step.targets and step.weight == ORDINARY and not _acts(step):
        return False  # `echo x > file` is about the file
    if step.family != "rm" and (step.changes == step.targets != ()) != (again.changes == again.targets != ()):
        return False  # `sed -n` after `sed -i`
    if not step.targets or not again.targets:
        return step.targets == again.targets and (bool(step.verb) or _acts(step) or step.arguments == again.arguments)
    return any(_overlap(step.family, one, other) for one in step.targets[:_MOST] for other in again.targets[:_MOST])


def _acts(step: Program) -> bool:
    """Whether the program does more than print."""
    known = table().by_name.get(step.name)
    return not known or known.weight in ("ordinary", "grave")


def _meet(these: tuple[str, ...], those: Iterable[str]) -> bool:
    return any(paths.same(one, other) for other in list(those)[:_MOST] for one in these[:_MOST])


def _overlap(family: str, one: str, other: str) -> bool:
    if one == other or ANY in (one, other):
        return True
    if family == "kill":
        if one.isdigit() or other.isdigit():
            return one.isdigit() != other.isdigit()  # a name may well cover the process id
        return one in other or other in one
    return family in ("rm", "chmod", "chown") and (paths.within(one, other) or paths.within(other, one))
