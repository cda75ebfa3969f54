"""Standing instructions. Someone must have judged a rule to be one, unless its wording leaves no doubt."""

from mnemark.journal.events import Event
from mnemark.task.explicit import explicit_rule
from mnemark.task.model import Rule, RuleSource, RuleStatus, Said, Statement, Task
from mnemark.task.ranking import bears_on
from mnemark.text.words import topic, words

_KEPT = {RuleStatus.ACTIVE: 80, RuleStatus.POSSIBLE: 30, RuleStatus.LIFTED: 20}
_LATER_KEPT = 2
_LOOSE_ENDS = 12  # characters that a quote may leave off a rule and still name it
_BANS = frozenset(("never", "dont", "not", "nie", "niemals", "不", "别", "禁"))
MAY_CHANGE_A_RULE = 0.25  # of a statement's rank; below it, a shared word is only more work on the same subject


def on_statement(task: Task, statement: Statement, about: set[str]) -> bool:
    """Take in a typed sentence with the topic `about`. Returns whether it states a rule or bears on one."""
    stated = explicit_rule(statement.text)
    same = _find(task, stated or statement.text)
    is_tied = False
    for rule in task.rules if statement.rank >= MAY_CHANGE_A_RULE else ():
        is_earlier = rule is not same and rule.seq != statement.seq
        if stated and _forbids(stated) and _forbids(rule.text):
            continue  # one ban cannot end another
        if is_earlier and rule.status is not RuleStatus.LIFTED and bears_on(topic(rule.text), about):
            _qualify(rule, statement)
            is_tied = True
    if same and (stated or same.status is RuleStatus.ACTIVE):
        _restate(same, statement)
    elif stated:
        task.rules.append(Rule(stated, statement.at, statement.seq))
        _trim(task)
    return is_tied or bool(stated)


def on_judgement(task: Task, event: Event) -> None:
    """A rule added, pinned or lifted by the user, the agent or the summariser. The quote was checked on the way in."""
    action, by = event.data.action, RuleSource(event.data.by)
    text = event.data.rule or event.text
    if action == "withdraw":  # as if nobody had judged it
        withdrawn = _find(task, text)
        task.rules = [rule for rule in task.rules if rule is not withdrawn]
        return
    said = Said(event.text, event.data.said_at or event.at, event.seq if event.data.said is None else event.data.said)
    known = _find(task, text) or _find_reworded(task, text, by, said, action)
    rule = known or Rule(text, said.at, said.seq, source=by)
    if action == "lift":
        if by is RuleSource.SUMMARISER and (rule.pinned or rule.at > said.at):
            return
        rule.status, rule.lifted_by, rule.lifted_by_user = RuleStatus.LIFTED, said, by is RuleSource.USER
        rule.later = []
    elif by is RuleSource.SUMMARISER and rule.status is RuleStatus.LIFTED:
        return  # it repeats what it has read, which has ended since
    else:
        rule.status, rule.lifted_by, rule.lifted_by_user = RuleStatus.ACTIVE, None, False
        rule.source = by if rule.source is not RuleSource.USER else rule.source
        rule.pinned |= action == "pin"
        rule.scope = event.data.scope or rule.scope
        rule.later = [] if by is RuleSource.USER else rule.later or _said_since(task, rule)
    if not known:
        task.rules = sorted([*task.rules, rule], key=lambda each: each.at)
    _trim(task)


def _forbids(text: str) -> bool:
    return not _BANS.isdisjoint(words(text)[:6])


def _qualify(rule: Rule, statement: Statement) -> None:
    """Wording alone no longer makes it certain. What someone judged stands, with the later words beside it."""
    rule.later = [*rule.later, Said(statement.text.strip(), statement.at, statement.seq)][-_LATER_KEPT:]
    if rule.source is RuleSource.WORDING:
        rule.status = RuleStatus.POSSIBLE


def _restate(rule: Rule, statement: Statement) -> None:
    rule.count += rule.seq != statement.seq
    rule.at, rule.seq = statement.at, statement.seq
    rule.status, rule.later, rule.lifted_by, rule.lifted_by_user = RuleStatus.ACTIVE, [], None, False


def _said_since(task: Task, rule: Rule) -> list[Said]:
    about = topic(rule.text)
    later = (each for each in task.statements if each.at >= rule.at and each.seq > rule.seq)
    tied = (each for each in later if each.rank >= MAY_CHANGE_A_RULE and bears_on(about, topic(each.text)))
    return [Said(each.text.strip(), each.at, each.seq) for each in tied][-_LATER_KEPT:]


def _find(task: Task, text: str) -> Rule | None:
    """The same words: "never push" is not "never push --force to release"."""
    spelled = words(text) if task.rules else []
    return next(
        (rule for rule in task.rules if abs(len(rule.text) - len(text)) < 12 and words(rule.text) == spelled), None
    )


def _find_reworded(task: Task, text: str, by: RuleSource, said: Said, action: str) -> Rule | None:
    """A model quotes more or less of a sentence each time. Within one message, that is still one rule."""
    if by is RuleSource.USER:
        return None
    overlapping = [rule for rule in task.rules if text in rule.text or rule.text in text]
    if action == "lift":
        holding = [rule for rule in overlapping if rule.status is not RuleStatus.LIFTED]
        near = [rule for rule in holding if rule.text in text or len(rule.text) - len(text) <= _LOOSE_ENDS]
        return near[0] if len(near) == 1 and by is RuleSource.SUMMARISER else None
    rule = next((rule for rule in overlapping if rule.seq == said.seq), None)
    if rule and rule.status is not RuleStatus.LIFTED:
        rule.text = max(rule.text, text, key=len)
    return rule


def _trim(task: Task) -> None:
    """The oldest that nobody judged go first. They are still in the journal."""
    for status, most in _KEPT.items():
        rules = [rule for rule in task.rules if rule.status is status]
        if len(rules) > most:
            rules.sort(key=lambda rule: (rule.pinned, rule.source is not RuleSource.WORDING, rule.count > 1))
            surplus = {id(rule) for rule in rules[:-most]}
            task.rules = [rule for rule in task.rules if id(rule) not in surplus]
