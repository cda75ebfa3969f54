"""A sentence's grammar without its subject, so that "prices go in cents" teaches about "shaders go in gfx"."""

from __future__ import annotations

from mnemark.task.words import is_unspaced

# Words that stand for their class.
_CLASSES = {
    "the": "the",
    "a": "a an some another",
    "this": "this that these those thats",
    "it": "it its them they theyre theres there",
    "i": "i im ive id me my",
    "we": "we our us weve ours",
    "you": "you your u ur youre youve yourself youll",
    "is": "is isnt",
    "are": "are arent",
    "was": "was were wasnt werent had did didnt been got went came took said made saw broke",
    "in": "in on at under into inside within through via behind from by with as over outside",
    "to": "to",
    "of": "of",
    "for": "for",
    "and": "and or but plus also",
    "so": "so because since cause cos otherwise",
    "if": "if when whenever before after unless until while once",
    "all": "all every each any everything anything everywhere anywhere whatever",
    "no": "no not nothing none without",
    "dont": "dont never avoid",
    "doesnt": "doesnt wont cant cannot",
    "always": "always only ever",
    "must": "must should shouldnt mustnt need needs has have",
    "can": "can could would may will",
    "wh": "what whats why how where which who",
    "now": "now anymore longer instead again",
    "be": "be get gets",
    "goes": "go goes live lives belong belongs stay stays come comes sit sits remain remains use uses follow follows",
    "keep": "keep leave stick stay treat prefer assume ask tell explain talk answer reply match mention",
    "do": "add fix rename make create remove delete move update bump change implement build refactor extract convert "
    "replace split port migrate generate show find look investigate clean set wire hook turn swap sort draft plot "
    "rerun revert figure work track debug help give handle support allow enable disable finish start try rewrite "
    "upgrade speed profile review summarise summarize translate list print export import merge load parse cache "
    "retry validate reject hide open close drop pull fetch compare count compute calculate draw render resize "
    "extend wrap tidy reduce increase raise lower expose install configure integrate switch restore trace see let",
    "fine": "fine ok okay allowed enough acceptable welcome free",
    "bad": "wrong broken slow blank empty missing stuck weird flaky fails crashes hangs throws breaks dies freezes",
}
_GRAMMAR_CHARACTERS = frozenset(
    "我你咱们这那个的了着过吗呢吧啊就都也还又再才只先别不没要得能可以会是在有把被给让用按走放写改加帮看查下一每"
    "前后时里上所全统律必须许准为啥么怎太很老总直"
)
_class_of: dict[str, str] = {}


def shape(tokens: list[str]) -> list[str]:
    """Each word's class, or its ending. A run of plain words is one."""
    if not _class_of:
        _class_of.update({word: name for name, members in _CLASSES.items() for word in members.split()})
    found = ["^"]
    for token in tokens:
        name = _class_of.get(token) or _by_form(token)
        if name != "*" or found[-1] != "*":
            found.append(name)
    return [*found, "$"]


def _by_form(token: str) -> str:
    if is_unspaced(token[0]):
        return token if token in _GRAMMAR_CHARACTERS else "*"
    if token[0].isdigit():
        return "0"
    if len(token) > 3 and token.endswith(("s", "ed", "ng", "ly")) and not token.endswith(("ss", "us", "is")):
        return "-s" if token[-1] == "s" else f"-{token[-2:]}"
    return "*"
