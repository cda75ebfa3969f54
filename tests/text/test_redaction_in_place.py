"""Secrets as they really turn up in tool output, and text that only looks like one."""

import json
import re

import pytest

from mnemark.text.redact import redact
from support.sandbox import stored_bytes

FILL = "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"
TOKEN = "gh" + "p_" + FILL
HEADER, FOOTER = (f"-----{edge} RSA {'PRIVATE'} KEY-----" for edge in ("BEGIN", "END"))


@pytest.mark.parametrize("line", ["   7→{}\n", "keys/id.pem:7:{}\n", '  "{}\\n" +\n', "-{}\n", "# {}\n"])
def test_a_private_key_goes_whole_however_its_lines_are_framed(line):
    result = redact("".join(map(line.format, (HEADER, FILL * 2, FILL * 2, "zz9Q==", FOOTER))) + "after")
    before, _, after = line.partition("{}")
    assert result == f"{before}[redacted:private-key]{after}after"


@pytest.mark.parametrize("before", ["one\\n", "\\t", "\x1b[32m", "\x1b[1m", "next%3D", "${T:-", "@@\n-"])
def test_a_key_is_found_after_an_escape_or_a_dash(before):
    assert redact(f"{before}{TOKEN} x") == f"{before}[redacted:github-token] x"


def test_a_key_on_its_own_line_of_a_tools_input_is_not_stored(chat, store):
    chat.tool("Agent", {"prompt": f"log in with\n{TOKEN}"}, json.dumps({"log": f"used\n{TOKEN}"}))
    chat.stop()
    stored = stored_bytes(store)
    assert b"log in with" in stored
    assert FILL.encode() not in stored


@pytest.mark.parametrize(
    "text",
    [
        "SECRET_KEY_BASE=§ rails s",
        "MAPS_KEY=§ npm start",
        "os.environ['API_KEY'] = '§'",
        "Server=db;Uid=app;Pwd=§;",
        "curl -H 'Authorization: token §' x",
        "curl -H 'Cookie: sid=§' x",
        "curl -su me:§ x",
        "git clone https://§@example.org/a.git",
        "https://x.invalid/blob?sv=2&sig=§&se=1",
        "redis-cli -h cache -a § ping",
        "docker login -u me -p § example.org",
        '{"auth": "§"}',
        "<password>§</password>",
        "CREATE ROLE app PASSWORD '§';",
        "CREATE USER app IDENTIFIED BY '§';",
        "machine example.org login me password § # netrc",
        "aws configure set aws_secret_access_key § --profile a",
        "use gs" + "k_§ here",
    ],
)
def test_other_places_that_give_a_secret_away(text):
    result = redact(text.replace("§", FILL))
    assert FILL[:8] not in result
    assert result.endswith("]" + text.partition("§")[2])


@pytest.mark.parametrize(
    "text",
    [
        "mysql -u root -P3306 app",
        "docker run --name mysql -p3306:3306 mysql",
        "curl https://x.invalid/my-users:batchGet",
        "MAX_TOKEN=4096 make eval",
        "PWD=/home/dev/Shop2 OLDPWD=/home/dev/Shop1",
        f"STRIPE_PUBLIC_KEY={FILL}",
        "Add support for `<private>` tags. Never touch db.py",
        f"a file that starts with {HEADER} must never be committed, ok",
    ],
)
def test_what_only_looks_like_a_secret_stays(text):
    assert redact(text) == text


def test_a_private_span_whose_tags_are_in_backticks_still_goes():
    assert redact("a `<private>` b `</private>` c") == "a `[private]` c"


@pytest.mark.parametrize(
    "line",
    [
        "mongosh -u admin -p {} shop",
        "sqlcmd -U sa -P '{}' -Q go",
        "keytool -list -storepass {}",
        "openssl pkcs12 -in a.p12 -passin pass:{}",
        "zip -r -P {} a.zip src",
        "ldapsearch -x -w {} -b dc=a",
        "htpasswd -bc .htpasswd bob {}",
        "echo {} | sudo -S apt install jq",
        'echo "{}" | docker login -u me --password-stdin',
        "gh secret set DEPLOY --body {}",
        'psql "host=db user=app password={} dbname=shop"',
        "Server=db;User Id=sa;Password={};",
        "environment:\n  POSTGRES_PASSWORD: {}\n  POSTGRES_DB: shop",
    ],
)
def test_where_only_a_password_can_stand_a_plain_word_is_one(line):
    assert re.sub(r"\[redacted:\w+\]", "{}", redact(line.format("swordfish"))) == line


@pytest.mark.parametrize(
    ("line", "secret"),
    [
        ("- name: DB_PASSWORD\n  value: {}\n- name: PORT", "hunter2x9"),
        ('[{{"name":"API_TOKEN","value":"{}"}}]', "hunter2x9"),
        ("ENV API_TOKEN {}", "abc123def456"),
        ("define('DB_PASSWORD', '{}');", "hunter2x9"),
        ("postgres://app:{}@db/shop", "p/ss9w0rd"),
        ("APP_KEY=base64:{}", "a1B2" * 10 + "="),
        ("    client-key-data: {}", "LS0t" * 20),
        ("https://api.telegram.org/bot123456789:{}/getMe", "AA" + "a1B" * 11),
        ("use {} for search", "tvly-dev-" + "a1B2" * 8),
        ("use {} to push", "dckr_pat_" + "a1B2" * 7),
    ],
)
def test_secrets_in_configuration_go_and_the_rest_stays(line, secret):
    assert re.sub(r"\[redacted:[\w-]+\]", secret, cleaned := redact(line.format(secret))) == line.format(secret)
    assert secret not in cleaned


@pytest.mark.parametrize(
    "line",
    [
        "docker run --name mongo -p 27017:27017 mongo",
        "http://localhost:4873/@scope/pkg and http://localhost:3000/users/me@example.com",
        "connect(host=host, user=user, password=given)",
        "DB_PASSWORD: str = Field()",
        "POSTGRES_PASSWORD: ${DB_PASSWORD}",
        "echo $TOKEN | docker login --password-stdin",
        "- name: DB_PASSWORD\n  valueFrom:\n    secretKeyRef: db1234",
        "unzip -p a.zip notes.txt",
    ],
)
def test_what_only_looks_like_those_stays(line):
    assert redact(line) == line
