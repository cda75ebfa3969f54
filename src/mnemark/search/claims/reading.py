"""From a sentence to its terms: each with its meaning, its role, and whether the sentence denies it."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cache, cached_property, lru_cache
from itertools import pairwise

from mnemark.search.claims import vocabulary
from mnemark.search.claims.quantities import QUANTITY, quantity, with_digits
from mnemark.search.claims.stems import is_unspaced, stem

# Roles. A claim is made of WORD, NAME and VALUE terms; the others shape it.
WORD, NAME, VALUE = "word", "name", "value"
EMPTY, LINK, USING, VERB, NOUN = "empty", "link", "using", "verb", "noun"
_NEGATION, _ENDING, _REJECTION, _CHANGE, _BREAK = "negation", "ending", "rejection", "change", "break"

_LONGEST_PHRASE = 5
_TOKEN = re.compile(
    rf"`(?P<quoted>[^`\n]{{1,200}})`|{QUANTITY}"
    r"|(?P<code>[A-Za-z][+#]{1,2}(?![A-Za-z0-9])|(?:--?|[.~$@#*/]{1,3})?[A-Za-z0-9_]++(?>(?:[./:@=*-]{1,3}[A-Za-z0-9_]++)*)/?)"
    r"|(?P<other>[\u3040-\u9fff]|[^\W\u3040-\u9fff]++|[^\s\"'“”‘’「」*`])"
)
_CONTRACTION = re.compile(r"(?<=[A-Za-z])['’](?:s\b|ve\b|(?=t\b)|(?<=[Yy]ou.)(?=ll\b))")
_RECEIVING = re.compile("[由被归]|负责人[是为]|belongs? to|(?:owner|maintainer) is|approval from")
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|(?<=[。！？])|\n")
# Phrases whose little words carry the meaning.
_REWORDINGS = (
    (r"(?i)\breplaced? (\S{1,60}(?: \S{1,60})?) with ", r"switched from \1 to "),
    (
        r"(?i)\b(?:not|dont|doesnt) (?:all|every|always|have to|need to)\b|不(?:一定|都|总是|是所有|是每)",
        " not necessarily ",
    ),
    (r"(?i)\b(?:cant|cannot|not|never) (?:be|go) (?:(?:bigger|larger|longer|higher|more) than|over|above)", "at most"),
    (r"(?i)\b(?:drops?|falls?|goes) (?=below|under|above|over)", "is "),
    (r"(?i)\b(?:under|within|below|less than|fewer than) (?=\d)|以内|之内", " at most "),
    (r"(?i)^(?:never|dont|do not|nothing) (.{1,200}) without (.{1,80}?)(?: first)?\.?$", r"\2 before \1"),
    (r"(?i)\b(prefers?|favou?rs?|would rather) (.{1,80}?) (?:over|(?<!rather )than) ", r"\1 \2 rather than "),
    (r"(?i)^prefer ", "use "),
    (r"(?i)\b(is|are) held (?=in|on|at|every)", r"\1 run "),
    (r"(?i)^see (\S{1,200}) for (.{1,200}?)\.?$", r"\2 is in \1"),
    (r"(?i)\b(is|are|be|gets?) (\w{1,20}ly )?(?:removed|dropped)\b(?! to)", r"\1 \2deleted"),
    (r"(?i)\b(?:(?<=is )|(?<=are )|(?<=and ))off\b(?![- ]limits)", "disabled"),
    (r"(?i)\bthe last\b", "the final"),
    (r"(?i)\bover (?=(?-i:[A-Z]|g[A-Z])|the )", "via "),
    (r"(?i)\bcheck(?:ed)? in(?:to)? (?=git|the repo|version control)", "commit to "),
    (r"(?i) and (?=(?:never|not|dont|doesnt|cant|cannot)\b)", ", "),
    (r"(?i)^(?:the|our) team (?=uses|keeps|stores|runs|tracks|follows)", ""),
    (r"(?i)\b(?:is|are) (?:restricted|limited) to (?!\d)", "is allowed only by "),
    (r"(?i)\bload(?=s|ed)(?=.{1,60} from )", "read"),
    (r"^1个", ""),
    (r"(?i)\b(is|are|be) un(?!der|i)([a-z]{3,20}(?:ed|able))\b", r"\1 not \2"),
    ("单测", "单元测试"),
    (r"(?i)\bby +(?=\d|--\d|[a-z]{3,6}day\b)", "before "),
    (r"(?<=[\d ])([KMG])b\b", r" \1bit"),
)
_AUXILIARIES = "is|are|be|been|being|am"
_BEFORE_NOT = frozenset(
    f"{_AUXILIARIES}|do|does|did|must|should|shall|can|may|will|was|were|has|have|need|to".split("|")
)
_PARTICIPLES = ("ed", "built", "written", "run", "kept", "sent", "made", "done", "held", "read")
# Endings that `stem` leaves, and what replaces each.
_DERIVED = [
    (re.compile(pattern), ending)
    for pattern, ending in (
        (r"(?<=....)(?<!valid|activ|esign|rigin)at(?:e[ds]?|ing|ions?)$", ""),
        (r"(?<=...[ts])ion(?:s|ed|ing)?$", "e"),
        (r"(?<=...)ees?$", "e"),
        (r"(?<=...)ment(?:ed|ing)$", "ment"),
        (r"(?<=....)ness$", ""),
        (r"(?<=...[iy])z(?=e|ing|$)", "s"),
        (r"(?<=...)our(?=s?$|ed|ite)", "or"),
        (r"(?<=..)ie[ds]?$", "y"),
        (r"(?<=p)ly(?:ing)?$", "lye"),  # `apply` is no adverb
    )
]
# Their stems are other words.
_UNSTEMMED = frozenset(
    """staging development settings windows rails news https redis nats stripe lengthy production exclusively evening
    notion linear session sessions configuration information location""".split()
)


@dataclass(frozen=True)
class Term:
    """`kind` is a value's dimension or row of choices. `denied` is whether its clause is negative."""

    meaning: str
    role: str = WORD
    kind: str = ""
    denied: bool = False
    written: str = field(default="", compare=False)

    @property
    def weight(self) -> float:
        """A Chinese word that the vocabulary lacks is read a character at a time."""
        return 0.5 if len(self.meaning) == 1 and is_unspaced(self.meaning) else 1.0


@dataclass
class Claim:
    """`changes` are its words such as now, moved and no longer."""

    terms: list[Term]
    changes: set[str]
    is_passive: bool

    @property
    def announces_change(self) -> bool:
        return bool(self.changes)

    def having(self, *roles: str) -> list[Term]:
        return [term for term in self.terms if term.role in roles]

    @cached_property
    def core(self) -> list[Term]:
        return self.having(WORD, NAME, VALUE)

    @cached_property
    def meanings(self) -> set[str]:
        return {term.meaning for term in self.core}


class Lexicon:
    def __init__(self) -> None:
        self.entries: dict[tuple[str, ...], Term] = {}
        self.implied: dict[str, set[str]] = {}
        for role, table in (
            (WORD, vocabulary.SYNONYMS),
            (WORD, vocabulary.IRREGULAR),
            (VERB, vocabulary.LIGHT_VERBS),
            (NOUN, vocabulary.LIGHT_NOUNS),
        ):
            self._add(table, role)
        self.head_nouns = set(self._add(vocabulary.HEAD_NOUNS, WORD))
        self.scopes = [set(self._add(row, WORD)) for row in vocabulary.SCOPES]
        for number, (implied, row) in enumerate(vocabulary.CHOICES):
            self.implied[f"choice {number}"] = self.meanings(implied)
            self._add(row, VALUE, f"choice {number}")
        for spellings, denied in vocabulary.OPPOSITES.items():
            for spelling in spellings.split("|"):
                self.entries[_key(spelling)] = Term(_stem(denied), denied=True)
        self._add(vocabulary.USING, USING)
        self._add(f"{_AUXILIARIES}|是|为, to|into|onto|到|至, from|从", LINK)
        self.single_valued = self.meanings(vocabulary.SINGLE_VALUED)
        self.near_synonyms = [self.meanings(row) for row in vocabulary.NEAR_SYNONYMS.split(",")]
        self.spare = self.meanings(vocabulary.SPARE)
        self.many_valued = self.meanings(vocabulary.MANY_VALUED)
        # These are matched as written: `moved` announces a change and `move` does not.
        self.exact: dict[tuple[str, ...], str] = {
            tuple(_pieces(spelling)): role
            for role, table in (
                (EMPTY, vocabulary.EMPTY),
                (_NEGATION, vocabulary.NEGATIONS + "|avoids|banned|prohibited|disallowed|forbids"),
                (_ENDING, vocabulary.ENDINGS + "|stopped"),
                (_REJECTION, vocabulary.REJECTIONS),
                (_CHANGE, vocabulary.CHANGES + "|switched|replaced|replaces"),
                (_BREAK, ",|;|:|(|)|.|!|。|—|–|-|but|however|但|但是"),
            )
            for spelling in table.split("|")
            if spelling.strip() not in ("是", "为")
        }

    def meanings(self, words: str) -> set[str]:
        return {self.entries.get(_key(word), Term(_stem(word))).meaning for word in words.split()}

    def _add(self, table: str, role: str, kind: str = "") -> list[str]:
        meanings = []
        for entry in table.split(","):
            keys = [_key(spelling) for spelling in entry.split("|")]
            meanings.append(meaning := " ".join(keys[0]))
            keys += [key for key, term in self.entries.items() if term.meaning == meaning]
            self.entries |= dict.fromkeys(keys, Term(meaning, role, kind))
        return meanings


@cache
def lexicon() -> Lexicon:
    return Lexicon()


def sentences(text: str) -> list[str]:
    return [sentence for part in _SENTENCE_END.split(text) if (sentence := part.strip().lstrip("-*># "))]


@lru_cache(maxsize=4096)
def read(text: str) -> Claim:
    text = with_digits(_CONTRACTION.sub("", unicodedata.normalize("NFKC", text)))
    for pattern, plainer in _REWORDINGS:
        text = re.sub(pattern, plainer, text)
    found = list(_terms(text))
    for at, (before, term) in enumerate(pairwise(found), 1):
        is_noun = term.meaning in lexicon().head_nouns and not term.written.endswith(("ed", "ing"))
        if is_noun and before.role in (WORD, NAME, VALUE):
            found[at] = replace(term, role=NOUN)
        elif term.written == "code" and before.role == WORD and not before.written.endswith("s"):
            found[at] = replace(term, role=WORD)  # "the database code" is not the database
    written = [term.written.lower() for term in found]
    is_passive = bool(_RECEIVING.search(text))
    is_passive |= any(
        word in _AUXILIARIES.split("|") and any(later.endswith(_PARTICIPLES) for later in written[n + 1 : n + 3])
        for n, word in enumerate(written)
    )
    is_passive |= any(a.role in (WORD, VERB) and b.meaning == "by" for a, b in pairwise(found))
    changes = {term.meaning for term in found if term.role in (_CHANGE, _ENDING)}
    return Claim([term for clause in _clauses(found) for term in _signed(clause)], changes, is_passive)


def _pieces(spelling: str) -> list[str]:
    return re.findall(r"[\u3040-\u9fff]|[^\s\u3040-\u9fff]+", spelling)


def _key(spelling: str) -> tuple[str, ...]:
    return tuple(map(_stem, _pieces(spelling)))


@lru_cache(maxsize=16384)
def _stem(word: str) -> str:
    """One stem for `validate`, `validated` and `validation`, and for British and American spellings."""
    if not word.isalpha() or word in _UNSTEMMED:
        return word
    for pattern, ending in _DERIVED:
        word = pattern.sub(ending, word)
    return stem(word)


def _tokens(text: str) -> Iterator[Term]:
    """Quantities and code are final. Every other token has only `written`, and is looked up with its neighbours."""
    for match in _TOKEN.finditer(text):
        if measured := quantity(match):
            yield Term(measured[1], VALUE, measured[0], written=match[0])
            continue
        token = match["quoted"] or match[0]
        if match["other"] or _key(token.lower()) in lexicon().entries or (token.isalpha() and not match["quoted"]):
            yield Term("", written=token)
        elif not match["quoted"] and re.fullmatch(r"[A-Za-z][a-z]*(?:-[a-z]+)+", token):
            yield from (Term("", written=part) for part in token.split("-"))
        else:
            yield Term(token, NAME, written=token)


def _terms(text: str) -> Iterator[Term]:
    tokens, known, at = list(_tokens(text)), lexicon(), 0
    lowered = ["" if token.meaning else token.written.lower() for token in tokens]
    stems = [_stem(word) for word in lowered]
    while at < len(tokens):
        term, length, written = tokens[at], 1, tokens[at].written
        is_capitalised = at > 0 and written[:1].isupper() and written != "I" and lowered[at - 1] not in ".!?:"
        if written == "Go" and (is_capitalised or lowered[at + 1 : at + 2] != ["to"]):
            term = known.entries[("golang",)]
        elif is_capitalised and written in ("A", "US", "IT", "May", "Will"):
            term = Term(written, NAME)
        elif not term.meaning:
            term = Term(stems[at], NAME if is_capitalised else WORD)
            for size in range(min(_LONGEST_PHRASE, len(tokens) - at), 0, -1):
                role = known.exact.get(tuple(lowered[at : at + size]))
                if role == _CHANGE and size == 1 and _is_routine(lowered, at):
                    role = None
                if entry := Term(lowered[at], role) if role else known.entries.get(tuple(stems[at : at + size])):
                    term, length = entry, size
                    break
        yield replace(
            term, written="".join(t.written for t in tokens[at : at + length]) if not written.isascii() else written
        )
        at += length


def _is_routine(words: list[str], at: int) -> bool:
    """Whether a verb such as that of "dependencies are upgraded monthly" tells of no one change."""
    return at > 0 and words[at - 1] in ("is", "are", "be", "get", "gets") and words[at].endswith(("ed", "en"))


def _clauses(terms: list[Term]) -> Iterator[list[Term]]:
    clause: list[Term] = []
    for term in terms:
        previous = clause[-1] if clause else None
        is_aside = term.meaning == "not" and previous is not None and previous.written.lower() not in _BEFORE_NOT
        # In "moved from npm to pnpm", npm is turned down.
        is_origin = term.meaning == "from" and any(t.role == _CHANGE for t in terms) and Term("to", LINK) in terms
        ends_origin = bool(clause) and clause[0].written == "" and (term.meaning == "to" or term.role == _CHANGE)
        if term.role in (_BREAK, _REJECTION) or is_aside or is_origin or ends_origin:
            yield clause
            clause = []
        if term.role != _BREAK:
            clause.append(Term("from", _REJECTION) if is_origin else term)
    yield clause


def _signed(clause: list[Term]) -> list[Term]:
    negations = sum(term.role in (_NEGATION, _ENDING, _REJECTION) or term.denied for term in clause)
    kept = [term for term in clause if term.role not in (_NEGATION, _ENDING, _REJECTION, _CHANGE)]
    if negations:  # "is not allowed" says no more than "never"
        kept = [term for term in kept if term.meaning != "allow"]
    signed = [replace(term, denied=negations % 2 == 1) for term in kept]
    # "Never merge without review" is no plain yes, and a clause that is only "no" must not vanish.
    is_odd = negations > 1 or (negations and not any(term.role in (WORD, NAME, VALUE) for term in kept))
    return signed + ([Term("not")] if is_odd else [])
