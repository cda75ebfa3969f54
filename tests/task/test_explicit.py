import pytest

from mnemark.task.explicit import explicit_rule


@pytest.mark.parametrize(
    ("before", "rule"),
    [
        ("", "Never touch the legacy folder."),
        ("", "Always add a test when you fix a bug"),
        ("oh and ", "always run the linter before you commit"),
        ("", "please don't ever force push to main"),
        ("looks good, but ", "from now on write the tests first"),
        ("", "Going forward, don't add dependencies."),
        ("", "use pnpm from now on"),
        ("", "remember: the staging box is shared"),
        ("", "Rule: no default exports"),
        ("好的，", "以后提交信息都用英文写"),
        ("", "永远不要改 legacy 目录。"),
        ("", "记住：金额一律存整数"),
        ("", "今後はコミットの前にテストを実行してください。"),
        ("", "常に日本語で回答して"),
        ("", "Ab jetzt bitte keine neuen Abhängigkeiten."),
        ("und ", "verwende immer den Wrapper"),
        ("", "Merk dir: Beträge sind in Cent"),
    ],
)
def test_an_explicit_rule_is_returned_as_typed(before, rule):
    assert explicit_rule(f"{before}{rule} \n") == rule


@pytest.mark.parametrize(
    "sentence",
    [
        "",
        "never mind",
        "never works on Safari",
        "Never run into that one",
        "never run it before",
        "never use it myself",
        "always run out of memory on the big file",
        "always the same error",
        "I always use the staging box",
        "always use tabs?",
        "should we use pnpm from now on",
        '"Never touch the legacy folder"',
        "the readme says: always run make first",
        'add the line "be careful, from now on use the queue" to the banner',
        "- Never commit secrets",
        "Always show the total in the footer",
        "Always ask the user before deleting a draft",
        "Always keep the sidebar open on wide screens",
        "always add a trailing slash to the redirect",
        "Never delete an order when its payment fails",
        "always use the cached price if the feed is down",
        "make the importer stream and never write to disk",
        "From now on the API returns 404 for archived items",
        "going forward, invoices must carry a tax number",
        "from now on you can commit yourself",
        "never push until I have looked",
        "remember when we fixed the ramp",
        "rule: no-unused-vars",
        "Rule: orders over 50 ship free",
        "From now on, use these:",
        "Never touch " + "the legacy folder or " * 20,
        "部署以后都用不了",
        "以后再说吧，先都用默认的",
        "以后用户都用手机号登录",
        "以后都要跑测试吗",
        "以后都不用问我了",
        "常にテストが失敗して",
        "常にエラーになるので確認してください",
        "今後は画面に合計を表示するよう変更してください",
        "Ab jetzt soll die Liste immer sortiert sein",
        "ab jetzt keine Fehler mehr im Log",
        "immer noch kaputt",
    ],
)
def test_anything_doubtful_is_no_rule(sentence):
    assert explicit_rule(sentence) == ""
