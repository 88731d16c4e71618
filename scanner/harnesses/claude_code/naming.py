"""The names of Claude Code's files in a sanitized copy."""

from pathlib import PurePath, PurePosixPath

from scanner.harnesses.claude_code.files import AGENT, CLASSIFIER_ERROR, MANIFEST, MODEL_CALLS, PROJECTS, TOOL_RESULTS
from scanner.harnesses.folders import UUID, Fresh, Naming, NewName, Original
from scanner.schema.facts import SideKind

_MAX_NESTING = 4


def _transcript(original: Original, fresh: Fresh) -> NewName:
    stem, folder = _stem(original.path), _folder(original.path.parent, fresh)
    if stem.startswith(AGENT):
        return NewName(folder, AGENT, fresh.id(stem.removeprefix(AGENT)), ".jsonl")
    # A fork may carry its parent's session id, so a name that is an id is the better source.
    return NewName(folder, "", fresh.uuid(stem) if UUID.fullmatch(stem) else original.session, ".jsonl")


def _side_file(path: PurePath, kind: SideKind, fresh: Fresh) -> NewName:
    match kind:
        case "subagent-manifest":
            return NewName(_folder(path.parent, fresh), AGENT, fresh.id(_stem(path).removeprefix(AGENT)), MANIFEST)
        case "tool-result":
            session = next(folder.parent for folder in path.parents if folder.name == TOOL_RESULTS)
            return NewName(_session(session, fresh) / TOOL_RESULTS, "", fresh.id(_stem(path)), ".txt")
        case "model-calls":
            return NewName(_folder(path.parent, fresh), MODEL_CALLS)
        case _:
            return NewName(_session(path.parent, fresh), CLASSIFIER_ERROR)


def _stem(path: PurePath) -> str:
    return path.name.partition(".")[0]


def _folder(folder: PurePath, fresh: Fresh) -> PurePosixPath:
    """The new name of a project's folder, or of one that lies in a session's."""
    for above in (folder, *folder.parents)[:_MAX_NESTING]:
        if above.name == "subagents":
            below = (
                name if name == "model-calls" else f"folder-{fresh.number('subfolder', name)}"
                for name in folder.relative_to(above).parts
            )
            return _session(above.parent, fresh).joinpath("subagents", *below)
    return _project(folder, fresh)


def _project(folder: PurePath, fresh: Fresh) -> PurePosixPath:
    return PurePosixPath(PROJECTS, f"project-{fresh.number('project', str(folder))}")


def _session(folder: PurePath, fresh: Fresh) -> PurePosixPath:
    return _project(folder.parent, fresh) / fresh.uuid(folder.name)


NAMING = Naming(_transcript, _side_file)
