import random
import time

import pytest

from agent_git.findings import Call, Edit
from agent_git.formats import shell

CALL = Call("codex", "thread", "call", 0)
PATCH = "*** Begin Patch\n*** Add File: a\n+x\n*** End Patch\n"
DIFF = "--- a/a\n+++ b/a\n@@ -1 +1 @@\n-w\n+x\n"

WRITES = {
    "cat > a <<'EOF'\n$x\nEOF": ["a=$x\n"],
    "cat <<EOF >>a\n\\$x\nEOF\nls": ["a+$x\n"],
    "cat <<-EOF | tee -a a b >/dev/null\n\tx\n\tEOF": ["a+x\n", "b+x\n"],
    "cat > a <<EOF\n$(date)\nx\nEOF": ["a=$(date)\nx\n", "?a"],
    "mkdir -p d && cd d && cat > 'a b' <<E && chmod +x *\nx\nE": ["d/a b=x\n"],
    "(cd d; echo x > a); echo y > b": ["d/a=x\n", "b=y\n"],
    'F=d/a; printf "%s\\n" x y > "$F"': ["d/a=x\ny\n"],
    "echo x > a; echo -n y >> a 2>&1": ["a=x\n", "a+y"],
    "bash -lc 'cd d && echo x > a'": ["d/a=x\n"],
    f"cd d && apply_patch <<'E'\n{PATCH}E\nls": ["d/a=x\n"],
    f"git apply <<'E'\n{DIFF}E": ["a+x\n"],
    f"patch -p1 <<'E'\n{DIFF}E": ["a+x\n"],
    "git mv a b": ["b<a"],
    "mv a b d/": ["d/a<a", "d/b<b"],
    "echo $USER > a": ["?a"],
    "grep -q x a || echo x >> a": ["?a"],
    "if test -f a; then echo x > a; fi; echo y > b": ["b=y\n", "?a"],
    'cd "$X" && echo x > a': ["?*/a"],
    "sed -i '' -e s/a/b/ -e s/c/d/ a b": ["?a", "?b"],
    "sed -Ei.bak 's/a.py/b/' a": ["?a"],
    "perl -pi -e 's/a/b/' *.go": ["?*.go"],
    "for f in a b; do sed -i s/x/y/ $f; done": ["?a", "?b"],
    "sed s/x/y/ a > t && mv t a": ["a<t", "?t", "?a"],
    "find d -name '*.go' -exec sed -i s/x/y/ {} +": ["?d/*.go", "?d/*/*.go"],
    "cp a b": ["?b"],
    "echo \\' > a \\'": ["a=' '\n"],
    "ls # it's\necho x > a #'": ["a=x\n"],
    "git log | grep 'a|b' && mise run testgen": ["?"],
    "python gen.py > a": ["?a"],
    "python3 - <<E\nopen('d/a.py', 'w').write('x')\nE": ["?d/a.py"],
    **{c: ["?"] for c in ("python gen.py", "make", "go generate ./...", "npm run build", "./gen")},
}
QUIET = [
    "git commit -m \"$(cat <<'EOF'\nIt's done :) > a\nEOF\n)\"",
    "ls | grep '>' 2>/dev/null >&2 # > a",
    "git stash pop && git checkout main",
    "uv run python -m pytest -q; go test ./...; npm run test:unit; make lint",
    "ruff format . && npx prettier --write a.js && gofmt -w .",
    "python -c 'print(open(\"a.py\").read())'",
    "sed -n 1,5p a; [[ 2 > 1 ]]; echo $((2 << 1)); (( 2 > 1 ))",
    f"git apply --check <<E\n{DIFF}E",
]


def told(command, succeeded=True):
    said = []
    for each in shell.findings(CALL, command, "/w", succeeded):
        if not isinstance(each, Edit):
            said += [f"?{path[3:]}" for path in each.paths]
        elif each.moved_from:
            said.append(f"{each.path[3:]}<{each.moved_from[3:]}")
        else:
            text = f"+{each.hunks[0].after}" if each.hunks else f"={each.after}"
            said.append(each.path[3:] + text)
    return said


@pytest.mark.parametrize("command", WRITES)
def test_writes(command):
    assert told(command) == WRITES[command]


@pytest.mark.parametrize("command", QUIET)
def test_commands_that_write_no_lines(command):
    assert told(command) == []


def test_a_failed_command_claims_only_what_certainly_ran():
    assert told("echo x > a && pytest", False) == ["a=x\n"]
    assert told("pytest && echo x > a", False) == ["?a"]
    assert told("echo x > a", False) == ["?a"]
    assert told("set -e; pytest; echo x > a; pytest", False) == ["?a"]
    assert told(f"git apply <<E\n{DIFF}E\npytest", False) == ["?a"]


def test_each_write_to_a_path_has_its_own_id():
    found = shell.findings(CALL, "echo x > a; echo y >> a", "/w", True)
    assert [edit.call.id for edit in found] == ["call", "call#2"]


def test_mutated_commands_never_raise():
    dice = random.Random(3)
    for _ in range(2000):
        letters = list(dice.choice([*WRITES, *QUIET]))
        for _ in range(3):
            letters[dice.randrange(len(letters))] = dice.choice([*"'\"`$(){}<>|&;\\\n\0\ud800", ""])
        for each in shell.findings(CALL, "".join(letters), "/w", dice.choice([True, False, None])):
            for path in [each.path] if isinstance(each, Edit) else each.paths:
                assert path.startswith("/") and "\0" not in path


@pytest.mark.parametrize(
    "piece",
    ["$(", "(", "${", "'", "<<a ", "cd a;", "A=$A$A;", "env ", "git -C ", "1", "{a,", "-e "],
)
def test_long_commands_take_linear_time(piece):
    start = time.process_time()
    for command in (piece * 5000, "sed -i " + piece * 5000, "python -c write" + piece * 5000):
        told(command)
        shell.restores(command)
    assert time.process_time() - start < 2


def test_a_redirect_that_the_shell_complained_of_is_not_claimed():
    script = "cat > lib/a.py <<E\nx\nE\necho y > b.py"
    said = "bash: line 1: lib/a.py: No such file or directory"
    edit, touch = shell.findings(CALL, script, "/w", True, said)
    assert (edit.path, touch.paths) == ("/w/b.py", ("/w/lib/a.py",))
