import difflib

from hypothesis import given, settings
from hypothesis import strategies as st

from agent_git.findings import Call, Edit, Hunk
from agent_git.formats.patches import apply_patch, unified_edits, unified_hunks

CALL = Call("codex", "thread", "call", 1.0)
ROWS = st.lists(st.sampled_from(["a\n", "b\n", "\n", "-- x\n", "++ y\n", "@@ z\n"]), max_size=8)
SEEDED = settings(derandomize=True, database=None, max_examples=150, deadline=None)


def test_each_section_of_a_patch_is_an_edit():
    text = (
        "*** Begin Patch\n*** Add File: new.py\n+x = 1\n+\n"
        "*** Update File: a.py\n*** Move to: ../b.py\n@@ def far_above():\n keep\n\n-old\n+new\n"
        "@@\n+last\n*** End of File\n*** Delete File: /w/gone.py\n*** End Patch\n+after the end\n"
    )
    hunks = Hunk("keep\n\nold\n", "keep\n\nnew\n"), Hunk("", "last\n")
    assert list(apply_patch(CALL, text, "/w/src")) == [
        Edit(CALL, "/w/src/new.py", after="x = 1\n\n"),
        Edit(CALL, "/w/b.py", hunks=hunks, moved_from="/w/src/a.py"),
        Edit(CALL, "/w/gone.py", after=""),
    ]


def test_fences_and_missing_counts_are_tolerated():
    diff = "```diff\nIndex: x\n====\n--- x\tOld\n+++ x\tNew\n@@\n a\n-b\n+c\n```\n- a remark\n"
    assert unified_hunks(diff) == (Hunk("a\nb\n", "a\nc\n"),)


def test_a_diff_of_several_files():
    diff = (
        "diff --git a/x b/y\n--- a/x\n+++ b/y\n@@ -1 +1 @@\n-a\n\\ No newline at end of file\n+b\n"
        '--- /dev/null\n+++ "b/caf\\303\\251"\n@@ -0,0 +1 @@\n+c\n'
        "--- a/z\n+++ /dev/null\n@@ -1 +0,0 @@\n-d\n"
        "--- n.orig\n+++ n\n@@ -1 +1 @@\n-e\n+f\n-- \n2.39\n"
    )
    assert list(unified_edits(CALL, diff, "/w")) == [
        Edit(CALL, "/w/y", hunks=(Hunk("a\n", "b\n"),), moved_from="/w/x"),
        Edit(CALL, "/w/café", "", "c\n"),
        Edit(CALL, "/w/z", after=""),
        Edit(CALL, "/w/n", hunks=(Hunk("e\n", "f\n"),)),
    ]


@SEEDED
@given(ROWS, ROWS)
def test_a_full_context_diff_gives_both_texts_back(old, new):
    diff = "".join(difflib.unified_diff(old, new, "x", "x", n=99))
    assert unified_hunks(diff) == ((Hunk("".join(old), "".join(new)),) if old != new else ())


@SEEDED
@given(
    st.lists(
        st.sampled_from(
            ["*** Update File: a", "*** Add File: b", "*** Move to: c", "@@", "@@ -1,2 +1 @@", ""]
        )
        | st.sampled_from(["--- a/x", '+++ "b/\\', "+++ /dev/null", "+p", "-q", " r", "\\"])
    )
)
def test_scrambled_patches_add_only_lines_that_they_hold(rows):
    text = "\n".join(rows)
    for edit in [*apply_patch(CALL, text, "/w"), *unified_edits(CALL, text, "/w")]:
        added = (edit.after or "") + "".join(hunk.after for hunk in edit.hunks)
        assert set(added.splitlines()) <= {row[1:] for row in rows if row[:1] != "-"}
