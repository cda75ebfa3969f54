"""Sessions with a task under way."""

from support.sandbox import Chat


def unfinished_chat(project, request, days_ago=0):
    chat = Chat(project, days_ago)
    chat.exchange("Never touch the vendor folder.", "Understood.")
    chat.user(request)
    chat.todos(("Write the test", "in_progress"))
    chat.stop()
    return chat


def in_force(task):
    return [rule["text"] for rule in task["rules"] if rule["status"] == "active"]
