import pytest
from hypothesis import given
from hypothesis import strategies as st

from mnemark.text.personal_details import mask
from mnemark.text.redact import find_secrets, redact
from support.sandbox import stored_bytes

FILL = "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"
KEYS = [
    *(prefix + FILL for prefix in ("sk-" + "ant-api03-", "sk-" + "proj-", "sk" + "-", "sk_" + "live_", "gh" + "p_")),
    *(
        prefix + FILL
        for prefix in ("github" + "_pat_", "gl" + "pat-", "AI" + "za", "xo" + "xb-", "np" + "m_", "h" + "f_")
    ),
    *(prefix + FILL for prefix in ("pypi" + "-Ag", "LT" + "AI", f"S{'G'}.{FILL}.", f"ey{'J'}{FILL}.eyJ{FILL}.")),
    "AK" + "IA" + FILL[:16].upper(),
    f"-----BEGIN RSA {'PRIVATE'} KEY-----\n{FILL}\n{FILL}\n-----END RSA PRIVATE KEY-----",
]


@pytest.mark.parametrize("key", KEYS, ids=lambda key: key[:8])
def test_a_vendors_key_is_certain_and_only_it_goes(key):
    for text in (f"use {key} for now", f"密钥{key}别外传", f'{{"k": "{key}"}}'):
        before, _, after = text.partition(key)
        (secret,) = find_secrets(text)
        assert secret.certain
        assert redact(text) == f"{before}[redacted:{secret.kind}]{after}"


@pytest.mark.parametrize(
    "text",
    [
        "export PGPASSWORD=@; psql app",
        "DB_PASS=@ ./run",
        "AUTH=@ ./run",
        "export REDISCLI_AUTH='@'",
        "//registry.invalid/:_auth=@",
        "the passphrase is @",
        "postgres://app:@@db.internal/app",
        "redis://:@@cache:6379",
        'password: "@"',
        "password: @",
        '{"client_secret": "@", "id": 3}',
        '{\\"api_key\\": \\"@\\"}',
        "curl -H 'Authorization: Bearer @' https://x.invalid",
        "curl -u admin:@ https://x.invalid",
        "mysql -u root -p@ app",
        "deploy --token @ --yes",
        "deploy --password=@ --yes",
        "https://x.invalid/?access_token=@&page=2",
        "the password is @ for now",
        "数据库密码是@，别告诉别人",
    ],
)
def test_a_value_that_its_context_gives_away_goes_and_the_rest_stays(text):
    before, _, after = text.partition("@")
    result = redact(f"{before}fake-pw-4417xyz{after}")
    assert result.startswith(before + "[redacted:")
    assert result.endswith("]" + after)
    assert "4417" not in result


@pytest.mark.parametrize(
    "text",
    ['passphrase = "@"', "password: '@'", '{"password": "@"}', 'my passphrase is "@", ok', "the password is '@'"],
)
def test_a_quoted_password_of_several_words_goes_whole(text):
    before, _, after = text.partition("@")
    assert redact(f"{before}plum kettle Orbit{after}") in [
        f"{before}[redacted:{k}]{after}" for k in ("secret", "password")
    ]


@pytest.mark.parametrize(
    "text",
    [
        "password = get_password(user)",
        '"password": "Enter your password"',
        "AUTH=basic USE_AUTH=disabled auth=oauth2 AUTH=http://localhost:9000",
        "requests.get(url, auth=HTTPBasicAuth(user1, word), timeout=5)",
        "the passphrase is stored in the vault",
        "token = self.token",
        "max_tokens=4096",
        "export API_KEY=$API_KEY",
        "PASSWORD=${DB_PASSWORD}",
        "token: expired",
        "the password is stored in the vault",
        "def login(password: str, token: Token | None = None)",
        'api_key = os.environ["API_KEY"]',
        "git@example.org:team/shop.git and http://localhost:8080/a@b",
        "mysql --port 3306 -p app",
        "the task-force-on-very-long-hyphenated-names meets on risk-assessment-procedures",
        "if password == expected_value_1:",
    ],
)
def test_code_and_prose_about_secrets_are_left_alone(text):
    assert redact(text) == text


@pytest.mark.parametrize(
    ("text", "result"),
    [
        ("a <private>b</private> c", "a [private] c"),
        ("a <PRIVATE>b <private>c</private> d</Private> e", "a [private] e"),
        ("a <private>left open", "a [private]"),
    ],
)
def test_private_spans_go(text, result):
    assert redact(text) == result


@given(
    st.lists(st.sampled_from([*KEYS[:3], "PGPASSWORD=", "://u:", "@h", " ", "x9y8z7", '"', "<private>", "</private>"]))
)
def test_no_key_that_stands_alone_survives(pieces):
    assert not any(key in redact(" ".join(pieces)) for key in KEYS)


@pytest.mark.parametrize("offset", range(1150, 1560, 45))
def test_shortening_output_does_not_cut_a_secret_in_two(chat, store, offset):
    padding = "." * offset
    chat.bash(
        "env", f"{padding} {KEYS[0]} {'.' * 9000}<private>{'hidden ' * 500}</private> {KEYS[0]} {'.' * 800}{padding}"
    )
    chat.stop()
    stored = stored_bytes(store)
    assert FILL[:6].encode() not in stored
    assert FILL[-6:].encode() not in stored
    assert b"hidden" not in stored


@pytest.mark.parametrize(
    ("text", "result"),
    [
        ("mail a.b@example.org or ring +44 20 7946 0000", "mail [email] or ring [phone]"),
        ("电话13800138000，身份证11010519491231002X", "电话[phone]，身份证[id]"),
        ("(555) 010-9999 and 078-05-1120", "[phone] and [id]"),
        ("git@example.org:a/b.git at 1798215531714, v1.2.3 on 2026-11-02, react@18.2.0", None),
    ],
)
def test_personal_details_are_masked(text, result):
    assert mask(text) == (result or text)


def test_company_names_are_masked_only_on_request():
    text = "invoice for Example Widgets Ltd 和示例科技有限公司"
    assert (mask(text), mask(text, companies=True)) == (text, "invoice for [company] 和[company]")
