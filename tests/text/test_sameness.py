import pytest

from mnemark.text.sameness import is_same


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("Use pnpm.", "  use\nPNPM"),
        ("Retry failed uploads", "retries failing upload"),
        ("Stop making copies", "stopped make copy"),
        ("Keep twenty-one days", "Keep 21 days"),
        ("Wait 30s", "Wait thirty seconds"),
        ("At most 10,000 rows or 50MB", "at most 10000 rows or 50 MB"),
        ("Don’t push", "don't push"),
        ("保留三十五天。", "保留 35 天"),
    ],
)
def test_case_spacing_inflection_and_number_spelling_do_not_count(first, second):
    assert is_same(first, second) and is_same(second, first)


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("Purge the write queue", "Flush the write queue"),
        ("Use npm", "Never use npm"),
        ("Never push", "Never push --force"),
        ("Ana reports to Bo", "Bo reports to Ana"),
        ("Fix the import", "Fix the importer"),
        ("Allow http", "Allow https"),
        ("Keep n < 5", "Keep n > 5"),
        ("Set it to -5", "Set it to 5"),
        ("Wait 1.5 s", "Wait 15 s"),
        ("Python 3.1", "Python 3.10"),
        ("Costs $5", "Costs €5"),
        ("Written in C", "Written in C++"),
        ("Pass -v", "Pass -V"),
        ("The link is 100 Mb", "The link is 100 MB"),
        ("Read `users`", "Read `user`"),
        ("See docs/test", "See docs/tests"),
        ("Set MAX_ROWS", "Set max_rows"),
        ("No, use npm", "No use npm"),
        ("It is done?", "It is done."),
        ("上限是一百八", "上限是一百零八"),
        ("```\nif a:\n  b\n```", "```\nif a:\nb\n```"),
    ],
)
def test_anything_else_does(first, second):
    assert not is_same(first, second) and not is_same(second, first)
