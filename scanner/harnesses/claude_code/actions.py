"""What a call of each of Claude Code's tools does."""

from msgspec.structs import replace

from scanner.actions import Action, Program, of_command, of_files, of_other
from scanner.actions.operands import address

SHELLS = frozenset({"Bash", "Monitor", "PowerShell"})
_READING = {"Read": "file_path", "NotebookRead": "notebook_path", "Grep": "path"}
_CHANGING = {"Edit": "file_path", "MultiEdit": "file_path", "Write": "file_path", "NotebookEdit": "notebook_path"}
# Asking again is how these are meant to be used.
_DIALOGUE = frozenset({"AskUserQuestion", "EnterPlanMode", "ExitPlanMode"})


def action_of(tool: str, input: object, cwd: str | None) -> Action:
    """`input` is the decoded input of the call. It may be of any shape."""
    if tool in _DIALOGUE:
        return Action()
    fields = input if isinstance(input, dict) else {}
    if tool in SHELLS and isinstance(command := fields.get("command"), str):
        if tool == "PowerShell":  # near enough to bash for programs and paths
            return replace(of_command(command.replace("\\", "/"), cwd), command=command)
        return of_command(command, cwd)
    if tool in _READING and (tool != "Grep" or "path" in fields):
        return of_files(cwd, reads=[fields.get(_READING[tool])])
    if tool in _CHANGING:
        return of_files(cwd, changes=[fields.get(_CHANGING[tool])])
    if tool == "WebFetch" and isinstance(url := fields.get("url"), str):
        return Action(steps=(Program(tool, targets=(address(url),), family="fetch"),))
    return of_other(tool, input, cwd)


def edit_of(input: object) -> tuple[str, str]:
    """The text that a call takes out of a file and the text that it puts in, as far as its input shows them."""
    fields = input if isinstance(input, dict) else {}
    edits = fields["edits"] if isinstance(fields.get("edits"), list) else [fields]
    before, after = (
        "\n".join(str(edit[key]) for edit in edits if isinstance(edit, dict) for key in keys if key in edit)
        for keys in (("old_string",), ("new_string", "content", "new_source", "command"))
    )
    return before, after
