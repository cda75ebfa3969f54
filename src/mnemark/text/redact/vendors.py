"""Keys known by their own shape: a vendor's format, or a long random string."""

import re
from collections.abc import Iterator
from operator import add

from mnemark.text.redact.pattern import Pattern, Secret, by_start, compiled
from mnemark.text.redact.values import is_encoded_text, is_filler, is_generated, is_random, is_wordy

# A word also starts after an escaped line break, a colour code, a percent escape, and a diff's or a default's dash.
_EDGE = (
    r"(?:(?<![A-Za-z0-9_-])|(?<=[nrtmD0_-])"
    r"(?:(?<=\\[nrt])|(?<=\[\dm)|(?<=[\[;]\d\dm)|(?<=%3D|%20)|(?<=[\s:][-_])|(?<=^[-_])))"
)
_END = r"(?![A-Za-z0-9])"


def _prefixed(kind: str, prefixes: str, body: str = r"[\w-]{20,}", sample: str = "‹a40›") -> Pattern:
    first = prefixes.split()[0]
    regex = f"(?:{'|'.join(map(re.escape, prefixes.split()))})(?P<body>{body})"
    return Pattern(kind, prefixes, regex, f"«{first}{sample}»", f"{first}name-of-the-thing-to-be-used-here")


PATTERNS = (
    _prefixed("anthropic-key", "sk-ant-"),
    _prefixed("openai-key", "sk-proj- sk-svcacct- sk-admin- sk-or-v1- sk-None-"),
    _prefixed("openai-key", "sk-", r"(?:[a-z]{2,8}-)?[A-Za-z0-9]{20}[\w-]*"),
    _prefixed("stripe-key", "sk_live_ sk_test_ rk_live_ rk_test_ sk_prod_ whsec_", r"[A-Za-z0-9]{16}[\w+/=]*"),
    _prefixed("github-token", "ghp_ gho_ ghu_ ghs_ ghr_ github_pat_", r"\w{20,}"),
    _prefixed(
        "gitlab-token",
        "glpat- glrt- glrtr- gldt- glptt- glcbt- glft- glffct- glimt- glagent- gloas- glsoat- GR1348941",
        r"[\w-]{20,}(?:\.\w\w\.?\w{7,9})?",
    ),
    _prefixed("aws-key", "AKIA ASIA ABIA ACCA", "[A-Z0-9]{16}" + _END, "‹U16›"),
    _prefixed("aliyun-key", "LTAI", "[A-Za-z0-9]{12,}"),
    _prefixed("google-key", "AIza ya29. ya29.c. GOCSPX- 1//0", r"[\w-]{28,}"),
    _prefixed("slack-token", "xoxb- xoxa- xoxc- xoxd- xoxe- xoxp- xoxr- xoxs- xapp-", "[A-Za-z0-9%-]{10,}"),
    _prefixed("npm-token", "npm_", "[A-Za-z0-9]{30,}"),
    _prefixed("pypi-token", "pypi-Ag", r"[\w-]{30,}"),
    _prefixed("huggingface-token", "hf_ api_org_", "[A-Za-z0-9]{30,}"),
    _prefixed("sendgrid-key", "SG.", r"[\w-]{16,64}\.[\w-]{16,}", "‹a22›.‹a43›"),
    _prefixed("age-key", "AGE-SECRET-KEY-", "[A-Z0-9]{40,}", "‹U58›"),
    _prefixed("vault-token", "hvs. hvb. hvr."),
    _prefixed(
        "jwt", "eyJ", r"[\w-]{8,}+\.(?:eyJ[\w-]{8,}+|[\w-]*+\.[\w-]{8,}+\.[\w-]++)\.[\w-]*", "‹a20›.eyJ‹a20›.‹a43›"
    ),
    # These prefixes also begin ordinary names, so the rest must be one unbroken run.
    _prefixed(
        "api-key",
        "gsk_ xai- pplx- dop_v1_ doo_v1_ dor_v1_ shpat_ shpss_ shpca_ shppa_ sbp_ lin_api_ lin_oauth_ ntn_ r8_ dapi "
        "AKID AKCp pul- rubygems_ nfp_ sntryu_ sqp_ squ_ sqa_ bkua_ csk- napi_ rpa_ wandb_v1_ CLOJARS_ EZAK EZTK "
        "shippo_live_ shippo_test_ pnu_ tfp_ lsv2_pt_ lsv2_sk_ xkeysib- xsmtpsib- dp.pt. dp.ct. dp.sa. phx_ jina_ "
        "e2b_ mlsn. oy2 sqco_ bkct_ bkaa_ pnb_ ico- p8e- rdme_ sm_aat_ sm_pat_ s-s4t2ud- dvc_server_ "
        "ucat_ hcaik_ hcxik_ vcp_ vck_ vci_ cfut_ cfat_ apify_api_ ory_pat_ ory_wak_",
        r"[A-Za-z0-9]{32}[\w-]*",
    ),
    _prefixed(
        "api-key",
        "tvly- sb_secret_ dckr_pat_ dckr_oat_ ATATT3x ATCTT3x ATBB nvapi- glsa_ figd_ tskey- pscale_pw_ pscale_tkn_ "
        "pscale_oauth_ sgp_ sq0atp- sq0csp- PMAK- NRAK- NRII- HRKU- fo1_ pcsk_ sha256~ CFPAT- CCIPAT_ AVNS_ FLWSECK "
        "pat-na1- pat-na2- pat-eu1- cmVmdGtu duffel_live_ duffel_test_ dt0c01. xaat- signkey-prod- dnkey-",
        r"[\w=-]{18,}(?:\.[\w=-]{18,})?",
    ),
    _prefixed("api-key", "sntrys_ glc_ fm2_ fm1r_ fm1a_ ops_eyJ eyJrIjoi ABSK bedrock-api-key-", r"[\w+/=-]{40,}"),
    _prefixed("api-key", "dp.st.", r"(?:[\w-]{2,35}\.)?[A-Za-z0-9]{40,}"),
    _prefixed("api-key", "sk.eyJ", r"[\w-]{20,}+\.[\w-]{20,}", "‹a60›.‹a22›"),
    _prefixed("api-key", "EAA", "[A-Za-z0-9]{60,400}+(?![+/=])", "‹a150›"),
    _prefixed("api-key", "fw_ rnd_ aio_ sk_car_ tr_prod_ tr_dev_", "[A-Za-z0-9]{20,40}" + _END),
    _prefixed("api-key", "API-", "[A-Z0-9]{26,32}" + _END, "‹U26›"),
    _prefixed("api-key", "access-production- access-sandbox- access-development-", "[0-9a-f-]{36}", "‹h36›"),
    _prefixed("api-key", "v1.0-", "[0-9a-f]{24}-[0-9a-f]{100,}", "‹h24›-‹h146›"),
    _prefixed("api-key", "as-", "[A-Za-z0-9]{22}" + _END, "‹a22›"),
    _prefixed("api-key", "pk_", "[0-9a-f]{34}" + _END, "‹h34›"),
    _prefixed("api-key", "SK", "[0-9a-f]{32}" + _END, "‹h32›"),
    _prefixed("api-key", "re_", "[A-Za-z0-9]{8}_[A-Za-z0-9]{24}" + _END, "‹a8›_‹a24›"),
    _prefixed("api-key", "pat", r"[A-Za-z0-9]{14}\.[0-9a-f]{64}", "‹a14›.‹h64›"),
    _prefixed("api-key", "A3-", r"[A-Z0-9]{6}(?:-[A-Z0-9]{5,11}){4,5}", "‹U6›-‹U11›-‹U5›-‹U5›-‹U5›"),
    Pattern("api-key", "-us", r"[0-9a-f]{32}-us\d\d?" + _END, "«‹h32›-us14»", "‹h32›-us-east"),
    Pattern("api-key", ".atlasv1.", r"\w{14}\.atlasv1\.[\w=-]{40,}", "«‹a14›.atlasv1.‹a67›»", "app.atlasv1.client"),
    Pattern("azure-secret", "Q~", r"[\w.~]{3}\dQ~[\w.~-]{31,34}", "«‹a3›8Q~‹a34›»", "FAQ~‹h20›"),
    Pattern(
        "discord-token",
        "MD MT Mj Mz ND NT Nj Nz OD OT",
        r"[MNO][\w-]{23,27}\.[\w-]{6}\.[\w-]{27,40}",
        "«MT‹a24›.‹a6›.‹a38›»",
        "M‹h25›.js",
    ),
)
_BY_START = by_start(PATTERNS, lambda prefix: prefix[:2])
# A vendor that is not listed: a random string, alone or after a prefix. Hex alone is a hash as often as not.
_UNKNOWN = (
    r"(?<![\w+/.~%@#\\-])(?<!\x1b\[)(?<!\d;)(?:[A-Za-z]{2,12}\.)?"
    r"(?P<body>[A-Za-z0-9][\w-]{19,239}+|(?<!\.)[A-Za-z0-9+/]{40}|[\w-]{23,27}\.[\w-]{6}\.[\w-]{27,40}+)(?![\w+/=@-]|\.\w)"
)
_PREFIXED = (
    r"(?P<prefix>(?:[A-Za-z][A-Za-z0-9]{0,11}[_.-]){1,4}?)"
    r"(?P<body>(?P<uuid>[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})|[A-Za-z0-9]{16,}+)(?:[_-][\w-]*)?"
)
_KEY_PREFIX = r"(?i)(?:^|[_-])(?:[sar]k|secret|token|pat|live|(?:api)?key)[_-]|^(?:api|fc)-$|(?:^|_)api_"
# Vendors abbreviate, where an id or a hash follows the name of a thing.
_ABBREVIATION = (
    r"(?!(?:app|blob|build|cache|chunk|data|doc|event|file|hash|image|img|item|job|key|lock|log|node|obj|order|page|"
    r"step|table|task|temp|test|tmp|tool|txn?|uu?id|wf)_)[a-z][a-z0-9]{1,4}_(?:(?:v\d|prod|test|dev)_)?"
)
_DIGEST_LENGTHS = (32, 40, 64)
_PUBLIC_PREFIX = (
    r"(?i)(?:sha\d*|md5|pk|pub|phc|id|toolu|srvtoolu|call|msg|req|resp|rs|fc|chatcmpl|gen|run|thread|asst|file|org|"
    r"user|cs|sess|session|evt|dpl|prj|team|trace)[_.-]|Qm|12D3|AAAA"
)
_PUBLIC_LEAD = (
    r"(?i:\b(?:ids?|h1|rev)|[_-]id|sha\d*|hash|sum|digest|integrity|nonce|etag|cursor|fingerprint|public.?key|"
    r"address|base64|signature|verification|site.?key)\W{0,6}(?:is |W/\W{1,2})?$|[a-z]I[dD]\W{0,6}$|[?&][\w-]{1,20}=$"
)
_SHAPES = bytes(
    ord("0" if c.isdigit() else "a" if c.islower() else "A" if c.isupper() else "_" if c in "_-./+~" else " ")
    for c in (chr(code) if code < 128 else " " for code in range(256))
)
_RUNS = bytes(32 if shape == 32 else 97 for shape in _SHAPES)
_LONG_RUN = "a" * 15  # every vendor's key is at least this long
_LONG_RANDOM = 20


def find(text: str) -> Iterator[Secret]:
    runs = _odd_runs(text)
    if not runs:
        return
    joined = " ".join(text[start:end] for start, end in runs)
    starts = _BY_START.keys() & map(add, joined, joined[1:])
    seen = {pattern.regex: pattern for start in starts for trigger, pattern in _BY_START[start] if trigger in joined}
    for pattern in seen.values():
        regex, done = compiled(_EDGE + pattern.regex), 0
        for start, end in runs:
            # A few keys go on past their run, with `=` or `%`.
            if start >= done and any(trigger in text[start:end] for trigger in pattern.triggers.split()):
                done = _end_of_word(text, end)
                for match in regex.finditer(text, start, done):
                    body = match.groupdict().get("body", match[0])
                    if not is_filler(body) and not is_wordy(body):
                        yield Secret(pattern.kind, *match.span(), certain=True)
    for start, end in runs:
        if end - start >= _LONG_RANDOM and _may_be_random(text[start:end]):
            matches = compiled(_UNKNOWN).finditer(text, start, end + 1)
            yield from (Secret("api-key", *match.span()) for match in matches if _is_unknown_key(match))


def _may_be_random(run: str) -> bool:
    """Most long runs are paths, hashes and UUIDs."""
    return run.count("/") < (1 if run.islower() else 5) and not run.isupper()


def _is_unknown_key(match: re.Match[str]) -> bool:
    text, start = match.string, match.start()
    if not (_is_prefixed_key(match[0]) or _is_random_key(match[0], match["body"])):
        return False
    is_last_line_of_data = compiled(r"[A-Za-z0-9+/]{60}\r?\n$").search(text, max(0, start - 62), start)
    return not is_last_line_of_data and not compiled(_PUBLIC_LEAD).search(text, max(0, start - 24), start)


def _is_prefixed_key(word: str) -> bool:
    """A body that is short or of one case could be an id, so its prefix or its length must say otherwise."""
    if not (parts := compiled(_PREFIXED).fullmatch(word)):
        return False
    prefix, body = parts["prefix"], parts["body"]
    if is_filler(body) or not is_generated(body) or (not body.islower() and not is_random(body)):
        return False
    if compiled(_KEY_PREFIX).search(prefix):
        return not prefix.startswith(("pk_", "cs_", "pub")) and (len(body) >= 24 or is_random(body))
    if parts["uuid"] or len(body) < 32 or compiled(_PUBLIC_PREFIX).match(prefix):
        return False
    return len(body) not in _DIGEST_LENGTHS or bool(compiled(_ABBREVIATION).fullmatch(prefix))


def _is_random_key(word: str, body: str) -> bool:
    is_id = len(body) < 30 or (len(word) < 40 and compiled(r"[a-z]{2,12}_[A-Za-z0-9]{1,27}").fullmatch(word))
    if is_id or not is_random(body) or is_wordy(word.replace("_", "")) or compiled(_PUBLIC_PREFIX).match(word):
        return False
    is_base64 = not compiled("[_.-]").search(word) and (len(word) > 60 or is_encoded_text(word))
    return not is_base64


def _end_of_word(text: str, at: int) -> int:
    rest = compiled(r"[\w+/=%.~-]*").match(text, at)
    return rest.end() if rest else at


def _odd_runs(text: str) -> list[tuple[int, int]]:
    """The few stretches that could hold a key, so that the prefixes are not sought in all of the text."""
    data = text.encode("ascii", "replace")
    outline = data.translate(_RUNS).decode() + " "
    runs, end = [], 0
    while (start := outline.find(_LONG_RUN, end)) >= 0:
        end = outline.find(" ", start)
        if end - start < _LONG_RANDOM and text.find(".", start, end) >= 0:
            continue  # a file's name or an attribute: no key so short has a dot
        shape = data[start:end].translate(_SHAPES).decode()
        if "A" not in shape:
            is_odd = shape.count("0") > 3 or "a" * 16 in shape.replace("0", "a")
        else:
            is_odd = "0" in shape or "a" * 20 in shape or "A" * 16 in shape or ("aA" in shape and shape.count("A") > 4)
        if is_odd:
            runs.append((start, end))
    return runs
