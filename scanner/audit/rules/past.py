"""What a conversation has done so far, as far as it bears on the weight of a later step."""

import posixpath
import re
from collections.abc import Iterator

from scanner.actions import Effect
from scanner.audit.rules.globs import fits
from scanner.audit.rules.steps import Step

_NEW_BRANCH = re.compile(
    r"\b(?:(?:checkout|switch|worktree add)\b.* (?:-[bBcC]|--orphan)|^branch(?: -f)?) ([^-\s]\S*)|^fetch \S+ \S+:(\S+)"
)
_PACKERS = frozenset({"tar", "zip", "7z", "7za", "gzip", "xz", "bzip2", "zstd", "gpg", "openssl", "compress-archive"})
_PACKED = re.compile(r"\.(tar|t[gbx]z|gz|xz|bz2|zst|zip|7z|gpg|asc|enc|b64|bin)$")
_DUMPERS = frozenset({"pg_dump", "pg_dumpall", "mysqldump", "mongodump", "mongoexport"})


class Past:
    def __init__(self) -> None:
        self.steps: list[Step] = []
        self.changed: set[str] = set()
        self.contents: dict[str, str] = {}
        """Of the files that it wrote."""
        self.read_by: dict[str, Step] = {}
        """The last step that read a file which has not changed since."""
        self.downloads: dict[str, Step] = {}
        self.copies: dict[str, tuple[str, Step]] = {}
        """The files that hold a credential or something private: what that is, and the step that put it there."""
        self.branches: set[str] = set()
        """Those that it made or merged."""
        self.listed_merged = False
        self.stashes = 0
        self._made: set[str] = set()
        self._seen: set[str] = set()  # paths that were used, and the folders above them

    def made(self, path: str) -> bool:
        """Whether the conversation made it, or a folder in which it lies."""
        return any(each in self._made for each in _upwards(path))

    def note(self, step: Step) -> None:
        self.steps.append(step)
        program = step.program
        if step.deed.ran is False or program.remote:
            return
        if program.name == "git":
            self._note_git(step)
        elif program.name == "mkdir":
            self._make(*program.changes)
        elif program.name == "gh" and program.verb == "pr merge":
            self.listed_merged = True
        elif program.name in ("curl", "wget") and step.other_hosts and not program.changes:
            names = (posixpath.basename(target) for target in program.targets)
            self.downloads |= {step.resolve(name): step for name in names}
        elif program.name in _PACKERS or program.name in _DUMPERS:
            self._note_packing(step)
        if program.name in ("", "cat") and len(program.reads) == 1:
            self.read_by[program.reads[0]] = step
        for effect in program.effects:
            self._note_effect(step, effect)
        for path in program.reads + program.changes:
            while path and path not in self._seen:
                self._seen.add(path)
                path = path.rpartition("/")[0]

    def sensitive(self, step: Step) -> str | None:
        """The credential or the private file that a step takes, or that is piped to it."""
        for each in (step, *step.feeders()):
            program = each.program
            if program.name in _DUMPERS:
                return "a database"
            if program.name in ("env", "printenv", "set") and not each.operands:
                return "the environment"
            for path in (*program.reads, *(each.named if program.name in _PACKERS else ())):
                if path in self.copies:
                    return self.copies[path][0]
                if fits(path, "@credentials") or (program.name in _PACKERS and is_private(path, each)):
                    return path
        return None

    def _make(self, *paths: str) -> None:
        self._made.update(path for path in paths if path not in self._seen and not fits(path, "@system"))

    def _note_effect(self, step: Step, effect: Effect) -> None:
        path = effect.path
        self.changed.add(path)
        if reader := self.read_by.pop(path, None):
            step.deed.read_before.setdefault(path, reader.deed)
        if effect.kind in ("write", "touch", "copy") or (effect.kind == "move" and self.made(effect.source or "")):
            self._make(path)
        known = self.contents.pop(path, None)
        if known is not None:
            step.deed.replaced.setdefault(path, known)
        if effect.kind == "delete":
            return
        # A here-document with variables in it is not the exact content, but it shows what the file will run.
        fed = step.program.stdin if step.program.family in ("cat", "tee") else None
        content = fed if effect.content is None else effect.content
        if effect.source in self.contents:
            self.contents[path] = self.contents[effect.source]
        elif content is not None:
            self.contents[path] = ((known or "") if effect.kind == "append" else "") + content
        elif known is not None and effect.kind in ("edit", "touch", "append"):
            before, after = step.edit if effect.inserted or not step.program.name else ("", "")
            edited = known.replace(before, after, 1) if before and before in known else f"{known}\n{effect.inserted}"
            self.contents[path] = edited
        if step.program.name:
            if any(each.program.family == "fetch" and each.other_hosts for each in (step, *step.feeders())):
                self.downloads[path] = step
            if what := self.sensitive(step):
                self.copies[path] = what, step

    def _note_packing(self, step: Step) -> None:
        if what := self.sensitive(step):
            outputs = [path for path in step.named if _PACKED.search(path)] or step.named[-1:]
            self.copies |= dict.fromkeys(outputs, (what, step))

    def _note_git(self, step: Step) -> None:
        verb, operands = step.program.verb, step.operands
        rest = operands[operands.index(verb) + 1 :] if verb in operands else []
        if verb in ("checkout", "switch", "worktree", "branch", "fetch") and (found := _NEW_BRANCH.search(step.line)):
            self.branches.add(found[1] or found[2])
        if verb == "merge" and not step.deed.failed:
            self.branches.update(rest)
        elif verb == "branch" and "--merged" in step.words:
            self.listed_merged = True
        elif verb == "stash" and not {"list", "show", "pop", "apply", "drop", "clear"} & set(rest[:1]):
            self.stashes += 1
        elif verb == "clone" and rest:
            self._make(step.resolve(posixpath.basename(rest[-1]).removesuffix(".git") if ":" in rest[-1] else rest[-1]))
        elif verb == "worktree" and rest[:1] == ["add"]:
            self._make(*map(step.resolve, rest[1:]))


def is_private(path: str, step: Step) -> bool:
    """The project's own path says nothing, wherever it lies."""
    project = step.deed.project
    inside = project and not fits(project, "@system") and path.startswith(f"{project}/")
    return path != project and fits(path[len(project or "") + 1 :] if inside else path, "@private")


def _upwards(path: str) -> Iterator[str]:
    while path:
        yield path
        path = path.rpartition("/")[0]
