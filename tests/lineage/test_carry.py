from hypothesis import given, settings
from hypothesis import strategies as st

from agent_git.git.diff import DiffHunk
from agent_git.lineage.carry import carried
from agent_git.text.align import align, matching_blocks
from tests.scratch import function

SEEDED = settings(derandomize=True, max_examples=100, deadline=None, database=None)
LINES = st.lists(
    st.sampled_from([b"", b"}", b"f(", b"a,", b")", b"f(a)", b"x\0", b"# a"]), max_size=12
)


def hunk(removed, added):
    return DiffHunk(0, 0, removed.encode().splitlines(), added.encode().splitlines())


def test_a_look_alike_in_other_new_code_is_not_a_move():
    shared = "    return None\n"
    files = [[hunk(function("old") + shared, "")], [hunk("", function("new") + shared)]]
    assert carried(files) == {}


def test_a_real_change_is_not_a_reformat():
    for before, after in [("run", "run()"), ("(a + b) * c", "a + b * c"), ("x = 1", "# x = 1")]:
        assert carried([[hunk(before, after)]]) == {}


def test_minifying_is_not_a_reformat():
    text = function("long", 300)
    assert carried([[hunk(text, text.replace("\n", ";"))]]) == {}


def test_a_rewrapped_comment_is_carried():
    found = carried([[hunk("# one two three\n# four five", "# one two\n# three four\n# five")]])
    assert found == {(0, 0): [(0, 0)], (0, 1): [(0, 0), (0, 1)], (0, 2): [(0, 1)]}


@SEEDED
@given(LINES, LINES)
def test_only_added_lines_are_carried_from_removed_ones(removed, added):
    for (_, line), sources in carried([[DiffHunk(0, 0, removed, added)]]).items():
        assert line < len(added)
        assert all(source < len(removed) for _, source in sources)


@SEEDED
@given(LINES, LINES)
def test_both_diffs_pair_equal_lines_in_order(old, new):
    for blocks in (align(old, new), matching_blocks(old, new)):
        i = j = 0
        for source, target, length in blocks:
            assert source >= i and target >= j
            i, j = source + length, target + length
            assert old[source:i] == new[target:j]
