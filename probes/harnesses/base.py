from collections.abc import Callable
from dataclasses import dataclass

from probes.rig.stage import Stage
from probes.rig.stub import Request, Response
from probes.rig.wiring import Hooks
from probes.scenario import Place


@dataclass(frozen=True)
class Harness:
    """All that differs between the CLIs."""

    name: str
    title: str
    package: str
    executable: str
    version_pattern: str
    config_variable: str
    config_folder: str
    transcript_folders: tuple[str, ...]
    events: tuple[str, ...]
    configure: Callable[[Stage, str, dict[Place, Hooks]], None]
    respond: Callable[[Request, Stage], Response]
    drive: Callable[[Stage], None]
