import copy
import json
import subprocess
import sys
import typing

import pytest

import scanner
from scanner.public import library
from scanner.public.coarse import coarsen
from tests.public.samples import command, save, scan_of

ONE, TWO = (scan_of({"records": count, "types": {kind: count}}) for count, kind in ((3, "user"), (40, "tag")))


def test_the_functions_give_what_the_commands_print_and_change_no_argument(tmp_path, capfd):
    files, before = [save(tmp_path, "one.json", ONE), save(tmp_path, "two.json", TWO)], copy.deepcopy([ONE, TWO])
    assert library.merge(iter([ONE, TWO])) == json.loads(command(capfd, "merge", *files)[1])
    assert library.diff(ONE, TWO) == json.loads(command(capfd, "diff", *files, "--json")[1])
    assert library.diff(ONE, TWO)["drift"] is True
    assert library.report(ONE, sections="records") == command(capfd, "report", files[0], "--section", "records")[1]
    assert library.report([ONE, TWO], format="html") == command(capfd, "report", *files, "--format", "html")[1]
    assert before == [ONE, TWO]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: library.merge([ONE, ONE]), "scans[0] and scans[1] are the same scan"),
        (lambda: library.merge([ONE, ONE]), "allow_equal=True"),
        (lambda: library.merge([ONE, coarsen(TWO)], labels=["a", "b"]), "b is coarse and a is exact. Give coarse=True"),
        (lambda: library.merge([ONE, TWO | {"options": {"keep_copies": True}}]), "keep_copies=True"),
        (lambda: library.merge(ONE), "scans must be a list"),
        (lambda: library.report("scan.json"), "scans must be a list"),
        (lambda: library.report([]), "at least one"),
        (lambda: library.report(ONE, format="pdf"), "format must be"),
        (lambda: library.report(ONE, labels=["a", "b"]), "`labels` must"),
        (lambda: library.report(ONE, sections=[]), "`sections` takes"),
        (lambda: library.report(ONE | {"vocabulary": {"extra_words": 1}}), "with `vocabulary`"),
    ],
)
def test_errors_name_arguments_and_not_flags(call, message):
    with pytest.raises(scanner.ScanError) as refusal:
        call()
    assert message in str(refusal.value) and "--" not in str(refusal.value)


@pytest.mark.parametrize(
    ("call", "argument"),
    [
        (lambda bad: library.merge([ONE, bad]), "scans[1]"),
        (lambda bad: library.diff(bad, ONE), "old"),
        (lambda bad: library.diff(ONE, bad), "new"),
        (library.report, "scans[0]"),
    ],
)
def test_each_puts_its_scans_through_the_gate(call, argument):
    with pytest.raises(scanner.GateError) as refusal:
        call(scan_of({"types": {"acme-payroll": 1}}))
    assert refusal.value.path == f"{argument}.harnesses.claude-code.types"
    assert "acme" not in str(refusal.value)


def test_warnings_go_to_the_logger_unless_they_are_asked_for(caplog):
    scans, said = [ONE, TWO | {"options": {"period": True}}], []
    library.merge(scans, warn=said.append)
    assert (said, caplog.messages) == (["scans[1] covers a chosen period and scans[0] does not"], [])
    library.merge(scans)
    assert [(record.name, record.message) for record in caplog.records] == [("scanner", said[0])]


@pytest.mark.parametrize("function", [scanner.merge, scanner.diff, scanner.report])
def test_type_hints_can_be_read(function):
    assert {"vocabulary", "return"} <= typing.get_type_hints(function).keys()


def test_importing_it_loads_no_dependency():
    script = "import sys, scanner.public.library; sys.exit(bool({'msgspec', 'polars', 'rich'} & sys.modules.keys()))"
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0
