import pytest

from mnemark.core.errors import Refused
from mnemark.features.reports import sql
from mnemark.journal.deliveries import Delivery, DeliveryKind, ShownNote
from support.sandbox import run, run_json

KEY = "ghp_" + "a1B2" * 9


@pytest.fixture
def filled(memory, chat):
    memory.save("Money is integer cents", name="cents", type="feedback", topic="Billing", tags=["currency"])
    memory.save("Invoices are sent monthly", name="invoices", topic="billing", importance=5)
    memory.save("The sale is on", valid_to="2020-01-01", topic="sales")
    memory.forget(memory.save("Deploys go through Heroku").name)
    chat.exchange("add a refund endpoint", "Done.")
    chat.stop()
    memory.workspace.journal.deliveries.add(
        chat.session, Delivery(DeliveryKind.RECALL, "text", [ShownNote(memory.get("cents").id)])
    )
    return memory


def test_stats_count_what_is_there(filled):
    numbers = run_json("stats")
    assert numbers["notes"] == {
        "active": 2,
        "retired": 1,
        "out_of_force": 1,
        "broken": 0,
        "by_type": {"feedback": 1, "project": 1},
        "by_layer": {"project": 2},
        "by_importance": {"5": 1, "3": 1},
        "by_author": {"user": 2},
        "by_topic": {"billing": 2},
        "top_tags": {"currency": 1},
    }
    assert (numbers["journal"]["by_host"], numbers["journal"]["events"]) == ({"claude-code": 1}, 2)
    assert numbers["use"]["most_recalled"] == {"cents": 1}
    assert "Notes: 2 in force, 1 out of force, 1 retired" in run("stats").output


def test_an_empty_project_has_stats_and_no_topics(project):
    assert "Notes: 0 in force" in run("stats").output
    assert run_json("topics") == []


def test_topics_list_the_most_important_first(filled):
    [topic] = run_json("topics", "BILLING")
    assert [note["name"] for note in topic["notes"]] == ["invoices", "cents"]
    assert "[not-found]" in run("topics", "sales", code=1).output


def test_sql_reads_notes_and_journal(filled):
    assert set(run_json("sql")) == {"notes", "sessions", "events", "deliveries"}
    tags = "SELECT name, value FROM notes, json_each(meta, '$.tags') WHERE topic = 'Billing';"
    assert run_json("sql", tags)["rows"] == [["cents", "currency"]]
    said = "SELECT host, text, x'ff' AS blob FROM events JOIN sessions ON id = session WHERE kind = 'user'"
    assert "claude-code  add a refund endpoint  ff" in run("sql", "-", input=said).output
    assert run_json("sql", "SELECT 9e999")["rows"] == [["inf"]]
    assert run_json("sql", "SELECT * FROM notes", "--limit", "3")["truncated"]


def test_sql_shows_a_hand_typed_secret_masked(filled):
    with open(filled.get("cents").path, "a") as file:
        file.write(KEY)
    assert "[redacted:github-token]" in run("sql", "SELECT body FROM notes").output


@pytest.mark.parametrize(
    "statement",
    [
        "DELETE FROM notes",
        "DELETE FROM journal.events",
        "WITH x AS (SELECT 1) UPDATE catalog.notes SET body = ''",
        "DROP TABLE journal.events",
        "CREATE TEMP TABLE t (x)",
        "PRAGMA query_only = OFF",
        "PRAGMA journal.user_version(9)",
        "PRAGMA journal.wal_checkpoint(TRUNCATE)",
        "ATTACH 'made.db' AS made",
        "VACUUM journal INTO 'made.db'",
        "BEGIN EXCLUSIVE",
        "SELECT 1; DELETE FROM journal.events",
        "SELECT load_extension('made')",
    ],
)
def test_sql_cannot_write(memory, project, statement):
    memory.save("Money is integer cents")
    databases = (memory.workspace.journal._db, memory.workspace.catalog._db)
    sql.schema(memory.workspace)
    before = [db.execute("PRAGMA data_version").fetchone() for db in databases]
    with pytest.raises(Refused) as refusal:
        sql.query(memory.workspace, statement)
    assert refusal.value.code == ("sql-invalid" if statement.startswith("SELECT") else "read-only")
    assert [db.execute("PRAGMA data_version").fetchone() for db in databases] == before
    assert not (project / "made.db").exists()


def test_a_runaway_or_wrong_query_gets_a_clear_error(memory):
    endless = "WITH RECURSIVE n(x) AS (SELECT 1 UNION ALL SELECT x + 1 FROM n) SELECT count(*) FROM n"
    with pytest.raises(Refused, match="was stopped"):
        sql.query(memory.workspace, endless, seconds=0.05)
    for statement in ("SELECT nothing FROM notes", "", "SELECT zeroblob(900000000)", "SELECT ?"):
        assert run_json("sql", statement, code=1)["error"]["code"] == "sql-invalid"
