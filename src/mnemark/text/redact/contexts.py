"""Places where only a secret can stand: in a URL, a header, a program's arguments or a sentence."""

from collections.abc import Iterator

from mnemark.text.redact.pattern import Pattern, Secret, by_start, compiled
from mnemark.text.redact.values import is_generated, is_password_like, is_stand_in, is_wordy

# The last group is the value. If it is named `odd` or `token`, a plain word there is no secret.
_QUOTED = r"""(?:"[^"\n]{1,500}+"|'[^'\n]{1,500}+')"""
_VALUE = rf"""({_QUOTED}|[^\s"'`;，。；]{{1,500}}+)"""
_GAP = r"(?: {1,8}+(?:\\\r?\n[ \t]{0,40}+)?)"
_ARGUMENTS = rf"(?:{_GAP}[^\s|;&]{{1,200}}+){{0,20}}?{_GAP}"
_SPOKEN = rf"""`?(?P<odd>{_QUOTED}|[!#-&(-+\--_a-~]{{6,200}}+)"""
_NOT_AN_ARGUMENT = "".join(
    f"(?<!{word} )" for word in "name up status start stop show logs install mkdir cd find".split()
)


def _flag(programs: str, flag: str, sample: str) -> Pattern:
    """A program's password flag. As another program's argument (`--name mongo`, `./internal/mysql`) it is none."""
    first = programs.split()[0]
    regex = rf"(?<![\w.=/-]){_NOT_AN_ARGUMENT}(?:/[\w/]{{0,40}}bin/)?(?:{programs.replace(' ', '|')})(?:\.exe)?"
    triggers = " ".join(program.split("-")[0] for program in programs.split())
    return Pattern(
        "password",
        triggers,
        rf"{regex}{_ARGUMENTS}(?-i:{flag}){_VALUE}",
        f"{first} {sample}«§»",
        f"{first} {sample}$PW",
    )


_NO_PORT = r"(?![\d.]{1,15}:\d|\d{2,5}\b)"
# Triggered by whole words.
_COMMANDS = (
    _flag("mysql mysqldump mysqladmin mariadb", rf"-p{_NO_PORT}(?!(?:rint0?|rune|ath|erm|arallel)\b)", "-p"),
    _flag("mongo mongosh mongodump mongorestore mongoexport mongoimport", f"-p {_NO_PORT}", "-p "),
    _flag("sshpass", r"(?<=sshpass )-p ?", "-p "),
    _flag("redis-cli valkey-cli", "(?:-a|AUTH) ", "-a "),
    _flag("sqlcmd bcp ipmitool zip unzip mosquitto_pub mosquitto_sub", "-P ?", "-P "),
    _flag("ldapsearch ldapadd ldapmodify ldapdelete ldapwhoami", "-w ", "-w "),
    _flag("keytool jarsigner", "-[a-z]{0,9}pass ", "-storepass "),
    _flag("openssl", "(?:-pass[a-z]{0,4} pass:|-k )", "-passin pass:"),
    _flag("htpasswd", r"-[A-Za-z]{0,4}b[A-Za-z]{0,4} (?:\S{1,200}+ )?[^\s|>]{1,100}+ (?![|>])", "-b f bob "),
    _flag("smbclient rpcclient", r"-U ?[^\s%]{1,100}+%", "-U me%"),
    _flag("curl", r"""(?:-[a-z]{0,6}u ?|--(?:proxy-)?user[ =])["']?[^\s:]{1,100}+:(?!//)""", "-u me:"),
    _flag("rabbitmqctl", r"(?:add_user|change_password) \S{1,100}+ ", "add_user me "),
    _flag(
        "kubectl oc",
        r"(?<=secret )generic" + _ARGUMENTS + r"""--from-literal[= ](?!user)[\w.-]{1,60}+=""",
        "create secret generic a --from-literal=b=",
    ),
    Pattern(
        "password", "net", rf"\bnet user \S{{1,60}}+ (?!/){_SPOKEN}", "net user me «§» /add", "net user me /delete"
    ),
    Pattern(
        "password",
        "getconnection",
        rf"getConnection\([^,\n]{{1,300}}+,[^,\n]{{1,100}}+, ?({_QUOTED})",
        'getConnection(a, b, "«plum»")',
        "getConnection(a, b, c)",
    ),
    Pattern("password", "login", rf" login{_ARGUMENTS}(?-i:-p) {_NO_PORT}{_VALUE}", "az login -p «§»", "a login -p 80"),
    Pattern("token", "login", r"vault login (?P<token>[\w.-]{8,}+)", "vault login «‹a26›»", "vault login -method=oidc"),
    Pattern(
        "password",
        "login",
        rf"\blogin \S{{1,100}}+\s{{1,20}}+password (?!\w+ [a-ln-z]){_VALUE}",
        "login me⏎ password «plum»",
        "login with password and code",
    ),
    Pattern(
        "password",
        "sudo stdin chpasswd",
        rf"(?:echo|printf) (?:-n )?{_VALUE} ?\| ?(?:sudo (?-i:-S)|(?:sudo )?chpasswd|[^\n|]{{1,200}}?--password-stdin)",
        "echo «plum» | sudo -S ls",
        "echo $PW | sudo -S ls",
    ),
    Pattern(
        "secret",
        "gh",
        rf"gh secret set{_ARGUMENTS}(?:-b|--body)[ =]{_VALUE}",
        "gh secret set A -b «§»",
        "gh secret set A",
    ),
    Pattern(
        "password",
        "securestring",
        rf"-SecureString (?:-String )?({_QUOTED})",
        "ConvertTo-SecureString '«§»'",
        "ConvertTo-SecureString $pw",
    ),
    Pattern(
        "password",
        "identified",
        rf"identified (?:with \w{{1,40}} )?by ({_QUOTED}|(?-i:(?<=BY ))\w{{1,100}}+)",
        "IDENTIFIED BY '«plum»'",
        "identified by name",
    ),
    Pattern(
        "password",
        "password",
        r"(?:\b(?:user|role) [^\n;]{1,100}?password |set password for \S{1,100}+ = )('[^'\n]{1,200}+')",
        "ALTER ROLE a PASSWORD '«plum»'",
        "ALTER ROLE a PASSWORD NULL",
    ),
    Pattern(
        "password",
        "sqlplus oracle",
        r"(?:sqlplus (?:-s )?|thin:)\w{1,60}+/([^\s@]{1,100}+)",
        "sqlplus a/«§»@db",
        "sqlplus / as sysdba",
    ),
    Pattern(
        "password",
        "login auth httpbasicauth networkcredential",
        rf"(?:login|auth|auth ?= ?|credential)\({_QUOTED}, ?(?P<odd>{_QUOTED})\)",
        'auth=("me", "«§»")',
        'login("me", "wrong")',
    ),
    Pattern(
        "secret",
        "jwt createhmac",
        rf"(?:jwt\.(?:sign|verify|encode|decode)|createHmac)\("
        rf"(?:\{{[^{{}}\n]{{0,200}}+\}}|[^,\n]{{1,100}}+), ?({_QUOTED})",
        'jwt.encode({"a": 1, "b": 2}, "«§»")',
        "jwt.sign(claims, secret)",
    ),
    Pattern(
        "password",
        "login log credentials creds",
        rf"\b(?:log ?in (?:with|as|is)|login:|cred(?:ential)?s(?: are|:)) [\w.@-]{{1,60}}+ / {_SPOKEN}",
        "credentials: bo / «§»",
        "log in with Google / GitHub",
    ),
    Pattern("token", "bearer", r"bearer (?P<token>[\w.~+/=|-]{12,}+)", "Bearer «‹h32›»", "bearer authentication"),
    Pattern(
        "token",
        "authorization",
        r"""authorization\\?["']?\]? ?[:=,] ?\\?["']?(?:[a-z-]{3,12} )?(?P<token>[\w.~+/=:-]{12,}+)""",
        "Authorization: Basic «‹a24›»",
        "Authorization: Basic credentials",
    ),
    Pattern(
        "token",
        "cookie",
        r"""cookie(?:"?: ?"?| ["'])(?=[\w.-]{1,100}+=)([^\n"'`\\]{20,}+)""",
        "Cookie: sid=«‹a30›»",
        "Cookie: theme=dark",
    ),
    Pattern(
        "slack-webhook",
        "slack",
        r"hooks\.slack\.com/[a-z]{1,12}/(?P<token>[\w/]{20,}+)",
        "hooks.slack.com/services/«T‹U8›/B‹U8›/‹a24›»",
        "hooks.slack.com/services/…",
    ),
    Pattern(
        "webhook",
        "webhooks incomingwebhook feishu larksuite",
        r"(?:/api/webhooks/\d{1,25}|/IncomingWebhook|/bot/v2/hook)/(?P<token>[\w/-]{30,}+)",
        "discord.com/api/webhooks/12/«‹a60›»",
        "/api/webhooks/12/deliveries",
    ),
)
# Triggered anywhere in a word.
_MARKED = (
    # A slash in the password is not legal, but is common. After digits alone it ends a port instead.
    Pattern(
        "password",
        "://",
        r"""://[^\s:/@]{0,200}+:([^\s/"]{1,2000}|(?![\d$<{%])[^\s@"']{1,60})@[\w\[$]""",
        "db://a:«§»@h",
        "http://h:80/a@b",
    ),
    Pattern(
        "token",
        "://",
        r"(?:://(?=[\w-]{20,200}+@)|[?&](?:key|sig|appid|(?:x-amz-)?signature)=)(?P<token>[\w%+/=-]{20,}+)",
        "https://«‹h32›»@h",
        "https://h?key=name-of-the-first-thing",
    ),
    Pattern("password", "@tcp( @unix(", r"\w:([^\s:]{1,200}?)@(?:tcp|unix)\(", "a:«§»@tcp(h)/db", "%s:%s@tcp(h)/db"),
    Pattern(
        "password",
        ":543",
        r"^[\w.*-]{1,200}+:543\d:[\w*-]{1,60}+:[\w.-]{1,60}+:(\S{1,200}+)$",
        "h:5432:db:me:«§»",
        "h:5432:5432",
    ),
    Pattern(
        "password-hash",
        "$2 $6$ $5$ $y$ $apr1$ $argon2",
        r"(\$(?:2[aby]|[56y]|apr1|argon2id?)\$[\w$./+=,]{28,}+)",
        "me:«$6$‹a8›$‹a40›»:1",
        "awk '{print $5$6$7}'",
    ),
    Pattern("telegram-token", ":aa", r"(?<!\d)\d{8,10}:(AA[\w-]{33})(?![\w-])", "bot‹d9›:«AA‹a33›»/getMe", "12:AA:34"),
    Pattern(
        "password",
        "password␣is passphrase␣is",
        rf"pass(?:word|phrase) is:? ({_QUOTED})",
        'the password is "«plum kettle»"',
        'the password is "required"',
    ),
    Pattern(
        "password",
        "passw passphrase␣ passcode␣ passe␣ kennwort␣ ñ пароль",
        r"(?:pass(?:word|phrase|code|wort)|kennwort|mot de passe|contraseña|[Пп]ароль)"
        rf"(?: (?:for|of|on|to|für)(?: [^\s]{{1,40}}+){{1,4}}?)?"
        rf" (?:is|was|is now|to|ist|lautet|est|es|—) ?:? {_SPOKEN}",
        "the password for staging is «§»",
        "the password is bcrypt-hashed",
    ),
    Pattern(
        "token",
        "token␣is key␣is secret␣is",
        r"""(?:token|(?:api|access|secret|license) key|secret) is:? ["'`]?(?P<token>[\w.~+/=-]{8,}+)""",
        "the token is «‹h20›»",
        "the token is base64-encoded",
    ),
)
_OTHER_SCRIPTS = (
    Pattern(
        "password",
        "пароль ñ パスワード 密码 密碼 비밀번호",
        rf"(?:[Пп]ароль|contraseña|パスワード|密[码碼]|비밀번호) ?[:：=] ?"
        rf"(?P<odd>{_QUOTED}|[^\x00-\x7f，。、]{{1,8}}+[!-~]{{4,200}}+)",
        "Пароль: «Лето§»",
        "пароль: обязателен",
    ),
    Pattern(
        "password",
        "密码 密碼 口令 密钥 秘钥 令牌 パスワード キー トークン シークレット 비밀번호 암호",
        "(?:密[码碼钥]|口令|秘钥|令牌|비밀번호|암호|"
        "パスワード|(?:API ?|アクセス|シークレット)キー|トークン|シークレット)"
        rf"(?>(?:[是为為は는:：= 「“]|を(?=[!-~]{{6,60}}+」?に)|改成|改为|设为|设置为){{1,4}}){_SPOKEN}",
        "パスワードは«§»です",
        "密码为 bcrypt 哈希",
    ),
)
PATTERNS = _COMMANDS + _MARKED + _OTHER_SCRIPTS
_LETTERS = bytes(code if 97 <= code <= 122 else 32 for code in range(256))
_BY_WORD = by_start(_COMMANDS, lambda word: word.split("_")[0])
_WORDS = frozenset(map(str.encode, _BY_WORD))
_BY_MARK = by_start(_MARKED + _OTHER_SCRIPTS, lambda mark: mark[:4] if "a" <= mark[0] <= "z" else mark[0])
_SIGNS = [start for start in _BY_MARK if len(start) == 1]
_ASCII_SIGNS = list(filter(str.isascii, _SIGNS))


def find(text: str, lowered: str, places: list[int]) -> Iterator[Secret]:
    """A mark starts with a sign, which is quickly found, or at one of `places`, where a word for a secret stands."""
    starts = {lowered[at : at + 4] for at in places}
    starts.update(filter(lowered.__contains__, _ASCII_SIGNS if text.isascii() else _SIGNS))
    triggered = [each for start in sorted(starts) for each in _BY_MARK.get(start, ()) if each[0] in lowered]
    for word in sorted(_WORDS.intersection(lowered.encode("ascii", "replace").translate(_LETTERS).split())):
        triggered += _BY_WORD[word.decode()]
    for trigger, pattern in triggered:
        regex = compiled("(?im)" + pattern.regex)
        for start, end in _stretches(trigger, lowered):
            for match in regex.finditer(text, start, end):
                written = match[match.re.groups]
                is_quoted = written[0] in "\"'"
                value = written[1:-1] if is_quoted else written.rstrip(".,)\\")
                if _is_secret(value[:300], match.lastgroup):
                    at = match.start(match.re.groups) + is_quoted
                    yield Secret(pattern.kind, at, at + len(value))


def _is_secret(value: str, group: str | None) -> bool:
    if is_stand_in(value):
        return False
    if group == "odd":
        return is_password_like(value) and not (is_wordy(value) and not value[-1].isdigit())
    return group != "token" or is_generated(value)


def _stretches(trigger: str, text: str) -> Iterator[tuple[int, int]]:
    """The lines with the trigger, and those that continue them. Matching without regard to case is slow."""
    end = 0
    while (at := text.find(trigger, end)) >= 0:
        start, end = text.rfind("\n", 0, at) + 1, text.find("\n", at) + 1 or len(text)
        while end < len(text) and (
            text.endswith(("\\\n", "\\\r\n"), 0, end) or text[end : end + 30].lstrip(" \t").startswith("password ")
        ):
            end = text.find("\n", end) + 1 or len(text)
        yield start, end
