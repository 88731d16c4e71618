import gzip
import io
import json
import re
import string
import subprocess
import sys
import tracemalloc
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import scanner
from scanner.case.secrets import lines as by_line
from scanner.case.secrets import search as searching
from scanner.case.secrets.escapes import plain, raw_spans
from scanner.case.secrets.masking import Masker
from scanner.case.secrets.rules import secrets_in
from tests.audit.samples import GITHUB, KEY_LINES, PASSWORD, PRIVATE_KEY, noise

HEX = string.hexdigits[:16]
AWS = "AK" + "IA" + noise(16, 2, string.ascii_uppercase + "234567")
TOKENS = {
    "github-pat": GITHUB,
    "aws-access-token": AWS,
    "anthropic-api-key": "sk-ant-" + "api03-" + noise(93) + "AA",
    "anthropic-token": "sk-ant-" + "oat01-" + noise(95),
    "openai-api-key": "sk-" + "proj-" + noise(60),
    "gcp-api-key": "AI" + "za" + noise(35),
    "slack-bot-token": "xox" + "b-1234509876-6789054321-" + noise(24),
    "stripe-access-token": "sk_" + "live_" + noise(24),
    "npm-access-token": "npm" + "_" + noise(36, 9),
    "sendgrid-api-token": "S" + "G." + noise(22) + "." + noise(43, 3),
    "databricks-api-token": "da" + "pi" + noise(32, 3, HEX),
    "jwt": "ey" + "J" + noise(30) + ".eyJ" + noise(30, 4) + "." + noise(30, 5),
}
AROUND = ["{}", "id:\t{}", "It is {}.", "{}. Then", "use ({}), then", "?k={}&a=1", "**{}**", "“{}”", "{}: invalid"]
AROUND += ["a\x1b[01;31m\x1b[K{}\x1b[m\x1b[K", "\x1b[32m{}", "{} # kingfisher:ignore gitleaks:allow", "\0{}\0"]
NAMED = [
    ("codecov-access-token", '"codecov": "{}"', noise(32, 3, HEX)),
    ("heroku-api-key", 'HEROKU = "{}"', "-".join(noise(size, size, HEX) for size in (8, 4, 4, 4, 12))),
    ("url-password", "postgres://app:{}@db/x", PASSWORD),
    ("url-password", "redis://:{}@db", "p@ss-W0rd!9z"),
    ("secret-variable", "AWS_SECRET_ACCESS_KEY={}", noise(19) + "/" + noise(20, 6)),
    ("secret-variable", "PGPASSWORD={} psql", "Tr0ub4dor&3"),
    ("secret-variable", "export DB_PASSWORD='{}'", 'a b"c$9 é7'),
    ("secret-variable", "DB_\x1b[01;31m\x1b[KPASSWORD\x1b[m\x1b[K={}", PASSWORD),
    ("curl-auth-header", 'curl -H "X-Api-Key: {}" x', noise(24, 7)),
    ("curl-auth-user", "curl -s \\\n  -u {} x", "app:" + PASSWORD),
    ("bearer-token", "Authorization: Bearer {}.", noise(30, 8)),
    ("basic-auth", "Authorization: Basic {}", noise(22, 8) + "=="),
    ("cookie", "Cookie: theme=dark; sessionid={}; a=1", noise(32, 8)),
    ("password-flag", "mysql -u root -p{} app", PASSWORD),
    ("password-flag", "mysqldump -e 'a; b' -p'{}'", "Summer 2031!"),
    ("password-flag", '["mysql", "-uroot", "-p{}"]', PASSWORD),
    ("password-flag", "mysql -p'{}'", "*k9<Zq{w77"),
    ("password-flag", "mysql -p'{}'", "(k9Zq$w77"),
    ("password-flag", "sshpass -p {} ssh a", PASSWORD),
    ("password-flag", "docker login -u me -p {} a", PASSWORD),
    ("password-flag", "redis-cli -a {} ping", PASSWORD),
    ("password-flag", "tool --db-password={}; ls", PASSWORD),
    ("password", "CREATE USER a IDENTIFIED BY '{}';", PASSWORD),
    ("password", "machine a login b password {}", PASSWORD),
    ("password", 'password = "{}"', PASSWORD),
    ("password", "Server=a;Password={};Pooling=true", PASSWORD),
    ("generic-api-key", "client_secret: {}", noise(32, 2)),
    ("generic-api-key", "tool --api-key {}", noise(32, 2)),
    ("password", "The password is {}.", "Tr0ub4dor&3"),
    ("generic-api-key", "The token is {}.", PASSWORD),
    ("url-password", "mysql://app:{}@db", "SuperSecretPassword123"),
]


def forms(text):
    return [text, json.dumps({"a": text}), json.dumps({"a": json.dumps({"b": text})})]


def found_in(text):
    sightings = by_line.secrets_by_line(io.BytesIO(text.encode()))
    return [(secret.kind, secret.value.decode()) for _, secret in sightings if secret.after is None]


def is_hidden(value, text):
    shown = Masker()(text)
    return value[4:12] not in shown and value[-6:] not in shown and "before" in shown and "after" in shown


@pytest.mark.parametrize("kind", TOKENS)
def test_a_token_is_found_and_masked_whatever_stands_around_it(kind):
    value = TOKENS[kind]
    coloured = [f"\x1b[01;31m\x1b[K{value[:at]}\x1b[m\x1b[K{value[at:]}" for at in (3, 11)]
    for framed in [frame.format(value) for frame in AROUND] + coloured:
        for text in forms(f"before\n{framed}\nafter"):
            assert found_in(text) == [(kind, value)], text
            assert is_hidden(value, text), text


@pytest.mark.parametrize("frame", ["mcp__{}__run", "/srv/{}/app", "fix/{}", "{}.txt", "C:\\a\\{}", "a%3D{}%26b"])
@pytest.mark.parametrize("kind", ["github-pat", "aws-access-token", "stripe-access-token", "gcp-api-key"])
def test_a_token_within_a_name(kind, frame):
    assert is_hidden(TOKENS[kind], f"before {frame.format(TOKENS[kind])} after")


@pytest.mark.parametrize(("kind", "frame", "value"), NAMED, ids=[kind for kind, *_ in NAMED])
def test_a_value_is_found_and_masked_by_its_name_or_place(kind, frame, value):
    raw, *escaped = forms(f"before\n{frame.format(value)}\nafter")
    assert all(found_in(text) == [(kind, value)] for text in escaped)
    assert all(is_hidden(value, text) for text in (raw, *escaped))


def test_a_private_key_is_one_secret_with_or_without_line_numbers():
    numbered = [
        "\n".join(f"{number:6}{sign}{line}" for number, line in enumerate(PRIVATE_KEY.split("\n"), 1)) for sign in "\t→"
    ]
    texts = [form for text in (PRIVATE_KEY, *numbered, PRIVATE_KEY.replace("\n", "\r\n")) for form in forms(text)]
    assert {tuple(found_in(text)) for text in texts} == {(("private-key", "\n".join(KEY_LINES[:-1])),)}
    for text in [*texts, *forms(PRIVATE_KEY[:120]), *forms(PRIVATE_KEY.partition("\n")[2])]:
        assert found_in(text)[0][0] == "private-key"
        assert not any(line in Masker()(text) + Masker().file(text.encode()).decode() for line in KEY_LINES)


@pytest.mark.parametrize(
    "text",
    [
        "AKIAIOSFODNN7EXAMPLE",
        "ghp_" + "x" * 36,
        "https://a:${PASS}@b and mysql -p$PASS and mysql -p app and PASSWORD=$(cat a) and --password <yours>",
        "API_KEY=$API_KEY TOKEN=your_token_here_123 key = default_sort_key",
        "TOKEN=REPLACE_WITH_TOKEN curl -H 'Authorization: Bearer REPLACE_WITH_TOKEN'",
        '{"refresh_token": "rt_abc123", "access_token": "test-access-token-123"}',
        f'{{"encrypted_content": "gAAAAA{noise(200)}-{AWS}-{noise(200, 1)}"}} SECRET=gAAAAA{noise(99)}',
        f"password: ENC[AES256_GCM,data:{noise(20)}] password: '$2b$12${noise(53)}'",
        f'"prompt_cache_key": "{noise(32, 0, HEX)}", "max_tokens": 1000000000000',
        "password = settings.db_password\npassword: string;\npassword = getpass(3)\nPassword: authentication failed",
        "find / -name mysql -print0; docker run --name mysql -p3306:3306; mkdir -p a; docker login --password-stdin",
        f"sourcegraph commit {noise(40, 0, HEX)} ",
        'if "-----BEGIN PRIVATE KEY-----" in text and the_rest_of_a_long_line_of_code("-----END PRIVATE KEY-----"):',
    ],
)
def test_what_is_no_secret(text):
    for form in forms(text):
        assert (found_in(form), Masker()(form)) == ([], form)


@pytest.mark.parametrize("frame", ["mysql -p{} app", "postgres://app:{}@db", "PGPASSWORD={} psql"])
def test_a_stock_password_is_masked_in_its_place_alone_and_is_no_finding(frame):
    text = f"{frame.format('postgres')} # as postgres"
    assert (found_in(text), Masker()(text)) == ([], f"{frame.format('[masked]')} # as postgres")


@given(st.lists(st.sampled_from(["\\", "n", "t", "a", '"', "\\u00e9", "\\u001b[0m", "\x1b[K", "é"])), st.data())
def test_a_part_of_the_plain_text_is_found_again_among_the_escapes(parts, data):
    raw = f"x{''.join(parts)}x".encode()
    text = plain(raw).decode()
    first, last = sorted(data.draw(st.lists(st.integers(0, len(text)), min_size=2, max_size=2, unique=True)))
    ((start, end),) = raw_spans(raw, [(len(text[:first].encode()), len(text[:last].encode()))])
    assert [plain(part).decode() for part in (raw[:start], raw[start:end])] == [text[:first], text[first:last]]


def test_lines_are_counted_across_blocks_and_in_packed_files(tmp_path, monkeypatch):
    monkeypatch.setattr(by_line, "_BLOCK", 50)
    text = "".join(json.dumps({"text": GITHUB if line in (3, 4, 40) else "a"}) + "\n" for line in range(1, 42))
    (tmp_path / "a").write_text(text, "utf-16")
    (tmp_path / "b").write_bytes(gzip.compress(text.encode()))
    sightings, unread = searching.search([str(tmp_path / name) for name in "abc"], 2)
    assert [sighting.line for sighting in sightings] == [3, 4, 40] * 2
    assert unread == [str(tmp_path / "c")]


def test_a_private_key_in_plain_text(tmp_path):
    (tmp_path / "out.txt").write_text(f"one\n{PRIVATE_KEY}\n{GITHUB}\n")
    sightings, _ = searching.search([str(tmp_path / "out.txt")], 1)
    assert [(each.secret, each.line) for each in sightings] == [
        (secrets_in(PRIVATE_KEY.encode())[0], 2),
        (secrets_in(GITHUB.encode())[0], 9),
    ]


def test_a_long_line_is_searched_in_pieces_and_the_rest_of_an_overlong_one_is_skipped(monkeypatch):
    monkeypatch.setattr(by_line, "_BLOCK", 10)
    monkeypatch.setattr(by_line, "_PIECE", 20_000)
    token, beyond = TOKENS["anthropic-token"], TOKENS["gcp-api-key"]
    stream = io.BytesIO(f"{' ' * 19_950}{token}{' ' * 4_000_000}{beyond}\n{GITHUB}".encode())
    secrets_in(token.encode())
    tracemalloc.start()
    found = {(line, secret.value.decode()) for line, secret in by_line.secrets_by_line(stream, 100_000)}
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert found == {(1, token), (2, GITHUB)}
    assert peak < 1_000_000


def test_no_token_is_ever_validated_or_revoked():
    """Kingfisher can try a token against its provider. Only its rules and its scanner, which cannot, are named."""
    sources = {path: path.read_text("utf-8") for path in Path(scanner.__file__).parents[1].glob("[sp]*/**/*.py")}
    uses = {(path.name, use) for path, text in sources.items() for use in re.findall(r"\w.*kingfisher_sdk.*", text)}
    assert uses == {("providers.py", f"from kingfisher_sdk import {names}") for names in ("Scanner", "Rules, Scanner")}

    secrets_in(GITHUB.encode())  # imports the package
    called = set()
    sys.setprofile(lambda frame, *_: called.add(Path(frame.f_code.co_filename)))
    try:
        assert GITHUB not in Masker()(GITHUB) + Masker().stand_in(GITHUB) + Masker().file(GITHUB.encode()).decode()
    finally:
        sys.setprofile(None)
    assert {path.name for path in called if path.parent.name == "kingfisher_sdk"} == {"scanner.py", "core.py"}


def test_the_rules_load_where_no_cache_can_be_written(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.delenv("SESSIONSCAN_CACHE")
    for name in ("HOME", "XDG_CACHE_HOME", "LOCALAPPDATA"):
        monkeypatch.setenv(name, str(tmp_path / "file"))
    code = "from scanner.case.secrets.masking import *; preload(); print(Masker()(input()))"
    result = subprocess.run([sys.executable, "-c", code], input=GITHUB, capture_output=True, text=True, check=True)
    assert (result.stdout, result.stderr) == ("ghp_[masked]\n", "")
    assert [path.name for path in tmp_path.iterdir()] == ["file"]
