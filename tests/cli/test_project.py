import pytest

import scanner
from tests.records import Claude, write


@pytest.mark.parametrize(
    ("project", "session"),
    [
        *((spelled, "windows") for spelled in ("C:\\Users\\ana\\app", "c:/users/ana/app/", "ana/app", "ana\\app")),
        *((spelled, "linux") for spelled in ("/home/bo/app", "\\home\\bo\\app", "bo\\app", "bo/app/")),
    ],
)
def test_a_project_takes_either_slash(tmp_path, project, session):
    for name, folder in (("windows", "C:\\Users\\ana\\app"), ("linux", "/home/bo/app")):
        claude = Claude(name, cwd=folder)
        claude.bash("ls")
        write(tmp_path / f"{name}.jsonl", claude)
    assert scanner.tables(tmp_path, project=project)["calls"]["session"].to_list() == [session]
