from agent_git.findings import Edit, Hunk
from tests.agents.agent_logs import Machine


def test_a_truncated_result_gives_way_to_the_arguments(home):
    created, edited = Machine("qwen-code", home).install().read(Edit)
    assert (created.before, created.after) == ("", "CONE = 6\n")
    assert (edited.after, edited.hunks) == (None, (Hunk("matte", "gloss", True),))


def test_a_fork_repeats_the_ids(home):
    qwen = Machine("qwen-code", home).install()
    ids, [log] = [edit.call.id for edit in qwen.read(Edit)], qwen.logs()
    log.with_name("fork.jsonl").write_text(log.read_text().replace("d3e9-kiln", "fork"))
    assert [edit.call.id for edit in qwen.read(Edit)] == ids
