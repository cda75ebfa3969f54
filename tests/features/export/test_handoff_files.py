"""HANDOFF.md and its like: writing and checking them."""

import pytest

from support.sandbox import run, run_json
from support.tasks import unfinished_chat

SIX_SECTIONS = "# 任务接力\n## 目标\n- 上线（灰度）\n## 状态\n- 好\n## 里程碑\n- a\n"
SIX_SECTIONS += "## 阻塞\n- （无）\n## 下一步\n- 发布\n## 文件\n- a.py\n"


ONE_TASK = "# Handoff\n## Task: x\n- Background: b\n- **Verified state:** s\n- Next step: n\n"


def test_exports_are_short_masked_valid_and_never_replace_anothers_file(project):
    for number in range(12):
        unfinished_chat(project, f"fix the mail to a{number}@example.org, phone 13800138000. " + "More detail. " * 80)
    run("task", "export")
    text = (project / "HANDOFF.md").read_text()
    assert len(text) <= 3000
    assert text.count("- Next step: Write the test") > 3
    assert "example.org" not in text
    assert "1380013" not in text
    assert run_json("task", "check")["issues"] == []
    assert "[ ] Write the test (in progress)" in run("task", "export", "progress", "-o", "-").output
    (project / "PLAN.md").write_text("mine")
    assert "[not-ours]" in run("task", "export", "plan", code=1).output


@pytest.mark.parametrize(
    ("text", "codes"),
    [
        (SIX_SECTIONS, []),
        (ONE_TASK, []),
        (SIX_SECTIONS.replace("发布", "（待填写）"), ["required_placeholder_present"]),
        (SIX_SECTIONS.replace("- a\n", "- a\n" * 4), ["too_many_recent_milestones"]),
        (ONE_TASK + "- next step: another\n", ["next_action_must_have_one_item"]),
        (ONE_TASK + "x" * 3000, ["over_hard_limit"]),
        ("just prose", ["required_sections_missing"]),
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_checking_a_handoff_file(project, text, codes, encoding):
    (project / "HANDOFF.md").write_bytes(("\n" + text).replace("\n", "\r\n").encode(encoding))
    assert [issue["code"] for issue in run_json("task", "check", code=int(bool(codes)))["issues"]] == codes
