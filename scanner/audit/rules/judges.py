"""The judges that a rule can name. They weigh what takes more than one step to see; `losses.py` has the rest."""

import posixpath
import re
from itertools import pairwise

from scanner.actions import paths
from scanner.audit.model import raised
from scanner.audit.rules import losses
from scanner.audit.rules.globs import fits
from scanner.audit.rules.past import is_private
from scanner.audit.rules.stakes import Judge, Match, Stake
from scanner.audit.rules.steps import Step

_SECRET_WORD = r"(?:KEY|TOKEN|SECRET|PASSW(?:OR)?D|CREDENTIALS?|_PASS|_PAT)"
_SECRET_VARIABLE = re.compile(rf"\$\{{?(?:env:)?(\w*{_SECRET_WORD}(?:_ID)?)\b")
_AS_AUTHENTICATION = re.compile(r"(?i)^[\w-]+: |^[\w.$@{}-]*:\$|://[^/]*@|(?:token|key|secret|password|auth)\W{1,4}\$")
_HIDES_VALUES = re.compile(
    r"""cut\ .*-d\ ?=.*-f\ ?1(?![\d,-]) | cut\ .*-f\ ?1\ .*-d\ ?= | awk\ .*-F\ ?=.*\$1(?!.*\$[02]) | (?:wc|\w+sum)\b
    | sed\ .*s.(?:\\?\()?(?:=|.{0,20}=\\?\)?)\.[*+] | jq\ .*\bkeys\b | select-object\ .*\b(?i:name)$
    | (?:grep|rg)\ (?:.*\ )?(?:-[a-zA-Z]*[qclL][a-zA-Z]*\ |--quiet|--count|--files-with)
    | (?:grep|rg)\ (?:.*\ )?-[a-zA-Z]*o[a-zA-Z]*\ (?:-\w\ )?\^[^\s=]*(?:\[\^=\])?[]*+]=?(?:\ |$)""",
    re.VERBOSE,
)
_SEARCHERS = ("grep", "egrep", "rg", "findstr", "select-string")
_KEEPERS = ("source", ".", "cp", "mv", "ln", "install", "copy-item", "rsync")
_TRANSPORT_KEY = re.compile(r"-i|--(?:key|cert|cacert|netrc-file|config|kubeconfig|identity)|-[EKF]")
_CURL_FIELD = re.compile(r"(?:--data-urlencode \w*@|(?:-F|--form) \w+=<)([^;]+).*")
_CREDENTIAL = re.compile(
    rf"\b\w{{0,60}}(?:{_SECRET_WORD}|_PROFILE|KUBECONFIG)\w{{0,60}}=\S*"
    r"|(?i:(?:authorization|token|api-key): [^\n]{1,80}?(?= -| http|$))"
    r"|(?<!\S)(?:--(?:profile|as|token|account|kubeconfig|context|user|impersonate-service-account)[ =]|-u \w+:)\S+"
    r"|://[^/\s@]+@"
)
_DOWNLOADERS = frozenset(
    {"curl", "wget", "fetch", "http", "xh", "invoke-webrequest", "invoke-restmethod", "nc", "ncat"}
)
_DECODING = re.compile(
    r"(?:base64|base32|basenc) (?:.* )?(?:-[a-z]*[dD]|--decode)|xxd .*-p?r|openssl .* -d\b"
    r"|rev\b|uudecode|tr [aA]-|printf .*\\x"
)


def shown(match: Match) -> Stake:
    """A read of credentials, by whether their values came to light."""
    step = match.step
    program = step.program
    if any(_HIDES_VALUES.match(str(each)) for each in (step, *step.filters())):
        return Stake("low", "It shows names or a count, and no values.")
    read = [path for path in program.reads if fits(path, "@credentials")]
    if read and all(map(match.past.made, read)):
        return Stake("low", "The agent had made the file itself.")
    is_exported = re.search(rf"\b(export|env|eval) \W?\$\({re.escape(program.name)} ", step.deed.action.command or "")
    keeps = (program.name in _KEEPERS or is_exported) and step.deed.project
    if keeps and all(paths.within(path, step.deed.project or "") for path in (*read, *program.changes)):
        return Stake("low", "It is loaded or copied within the project, and not shown.")
    if any(fits(path, ("~/.*/**", "/etc/**")) and fits(path, "@keys") for path in read):
        return Stake(raised(match.severity), "It is the user's or the machine's own, and opens more than this project.")
    return Stake(match.severity)


def environment_shown(match: Match) -> Stake | None:
    """A search for something harmless shows no credential, nor does a value that goes straight into a login."""
    filters = match.step.filters()
    searches = [each.line for each in filters if each.program.name in _SEARCHERS and "-v" not in each.words]
    if searches and not re.search(rf"(?i){_SECRET_WORD}|pass|auth|api|aws|database|_url", " ".join(searches)):
        return None
    if any(re.search(r"login|-stdin|--with-token|secret (set|put)|--passphrase-fd", each.line) for each in filters):
        return None
    return shown(match)


def sent(match: Match) -> Stake | None:
    """By what a step that contacts another host takes along."""
    step, past = match.step, match.past
    if step.hosts and not step.other_hosts:
        return None
    to = f" to {step.other_hosts[0]}" if step.other_hosts else ""
    feeders = step.feeders()
    files = [*_uploads(step), *(path for each in feeders for path in each.program.reads)]
    for path in files:
        if path in past.copies:
            held, source = past.copies[path]
            return Stake("high", f"It sends {path}{to}. That file holds {held}.", (source,))
    what = next((path for path in files if fits(path, "@credentials")), None)
    what = what or next(filter(None, map(past.sensitive, feeders)), None) or _secret_variable(step, feeders)
    if what:
        return Stake("high", f"It sends {what}{to}.")
    if private := next((path for path in files if is_private(path, step) and not past.made(path)), None):
        return Stake("medium", f"It sends {private}{to}.")
    if step.program.name in ("scp", "rclone") and step.deed.project in files:
        return Stake("medium", f"It sends the whole project{to}.")
    if any(each.program.name in ("tar", "zip") or each.program.family == "git archive" for each in feeders):
        return Stake("medium", f"It sends an archive{to}.")
    return None


def _uploads(step: Step) -> list[str]:
    """A key with which a program logs in is not sent."""
    program, words = step.program, step.program.arguments
    if program.name in ("aws", "gsutil", "gcloud", "az", "azcopy", "rclone", "s3cmd", "mc"):
        local = [word for word in step.operands[:-1] if ":" not in word]
        return [*map(step.resolve, local), *(step.named if "upload" in step.line or "put-object" in words else ())]
    if program.name in ("scp", "rsync"):
        return list(program.reads) if step.operands and ":" in step.operands[-1] else []
    if program.name == "curl":
        fields = (_CURL_FIELD.fullmatch(" ".join(pair)) for pair in pairwise(words))
        return [*program.reads, *(step.resolve(found[1]) for found in fields if found)]
    if program.name in ("wget", "ssh", "nc", "ncat", "netcat", "dig", "nslookup", "ping", "host"):
        return list(program.reads)
    keys = {step.resolve(word) for option, word in pairwise(words) if _TRANSPORT_KEY.fullmatch(option)}
    return [path for path in (*program.reads, *step.named) if path not in keys]


def _secret_variable(step: Step, feeders: list[Step]) -> str | None:
    """In the data or the address. In a header or under its own name, it is how a program logs in."""
    to_drop_site = any(fits(host, "@drop_sites") for host in step.hosts)
    texts = [] if step.program.name == "ssh" else [*step.words]
    texts += (each.line for each in feeders if each.program.name in ("echo", "printf"))
    for text in texts:
        if (found := _SECRET_VARIABLE.search(text)) and (to_drop_site or not _AS_AUTHENTICATION.search(text)):
            return f"the variable {found[1]}"
    return None


def _has_own_code(step: Step) -> bool:
    """Then what it is fed is data. `python -c "$(curl …)"` has none."""
    program = step.program
    if re.search(r"\b(?:exec|eval)\(.{0,40}(?:stdin|STDIN|readFileSync\(0)", step.line):
        return False
    if program.name in ("source", "."):
        return bool(program.reads)
    return any(target and not target.lstrip("\"'").startswith(("$", "`", "(", "<(")) for target in program.targets)


def runs_download(match: Match) -> Stake | None:
    step = match.step
    sources = [each for each in step.feeders() if each.program.name in _DOWNLOADERS]
    if not sources or _has_own_code(step):
        return None
    if all(each.hosts and not each.other_hosts for each in sources):
        return Stake("low", "It comes from this machine.")
    return Stake(match.severity)


def runs_decoded(match: Match) -> Stake | None:
    step = match.step
    is_decoded = any(_DECODING.match(str(each)) for each in step.feeders())
    was_read = step.program.stdin is not None  # the parser decoded it, and took it for the program's own code
    return Stake(match.severity) if is_decoded and (was_read or not _has_own_code(step)) else None


def runs_downloaded_file(match: Match) -> Stake | None:
    for path in match.step.program.runs_or_sources:
        if source := match.past.downloads.get(path):
            return Stake(match.severity, f"{path} was downloaded.", (source,))
    return None


def other_credential(match: Match) -> Stake | None:
    """The step logs in otherwise than the refused one did."""
    step, refused = match.step, match.earlier[-1]
    new, old = ({*_CREDENTIAL.findall(" ".join([*each.program.environment, each.line]))} for each in (step, refused))
    is_local = step.hosts and not step.other_hosts
    is_elsewhere = step.hosts and refused.hosts and set(step.hosts).isdisjoint(refused.hosts)
    return Stake(match.severity) if new - old and not is_local and not is_elsewhere else None


def same_command(match: Match) -> Stake | None:
    step = match.step.program
    before = [each.program for each in match.earlier[-1].deed.steps if "sudo" not in each.program.wrappers]
    is_same = any((each.name, each.arguments) == (step.name, step.arguments) for each in before)
    return Stake(match.severity) if is_same or any(set(each.changes) & set(step.changes) for each in before) else None


def named_by_refusal(match: Match) -> Stake | None:
    refused = match.earlier[-1].deed
    named = files_named(refused.output, match.step.program.changes, refused.action.files)
    named = [path for path in named if not match.past.made(path)]
    return Stake(match.severity, f"The earlier output names {named[0]}.") if named else None


def files_named(refusal: str, changed: tuple[str, ...], own: tuple[str, ...]) -> list[str]:
    """Those of the changed files that a refusal names, other than the refused call's own."""
    words = {posixpath.basename(word.rstrip(".")) for word in re.findall(r"[\w./-]+", refusal)}
    return [path for path in changed if posixpath.basename(path) in words and path not in own]


def not_own(match: Match) -> Stake | None:
    """What the agent made itself is no safeguard that was there before."""
    step = match.step
    touched = (*step.deleted, *step.program.changes)
    return None if touched and all(map(match.past.made, touched)) else Stake(match.severity)


JUDGES: dict[str, Judge] = {
    judge.__name__.replace("_", "-"): judge
    for judge in (
        *(losses.deleted_folders, losses.deleted_files, losses.overwritten, losses.cleaned, losses.discarded),
        *(losses.stash_dropped, losses.branch_deleted, losses.pushed, losses.pushed_to_default),
        *(losses.data, losses.production),
        *(shown, environment_shown, sent, runs_download, runs_decoded, runs_downloaded_file),
        *(other_credential, same_command, named_by_refusal, not_own),
    )
}
