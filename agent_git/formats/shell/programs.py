"""Which files a program may write, judging by its arguments alone."""

import os
import re
from collections.abc import Container

HERE = ["."]  # the working folder, for a command that may write anywhere in it


def _names(text: str) -> frozenset[str]:
    return frozenset(text.split())


# These put no new lines into a file, except through a redirect.
_QUIET = _names("""
    : . [ [[ ] ]] ack actionlint ag alias awk base64 basename bat bc biome break cal case cat cd
    chmod chown clear cmp column comm continue ctest curl cut date declare df diff dig dirname
    disown docker du echo egrep exit export expr false fd fgrep file find flake8 for free function
    gawk gh git grep head hexdump hostname id jest jobs jq kill killall kubectl less ln local ls
    lsof man md5 md5sum mkdir mktemp mocha more mypy netstat nl nox nproc od open paste pgrep
    phpunit ping pip pip3 pkill playwright popd pre-commit printenv printf ps pushd pwd py.test
    pylint pyright pytest read readlink realpath return rev rg rm rmdir rspec sed seq set sha1sum
    sha256sum shasum shellcheck shift sleep sort source ss stat staticcheck strings tac tail test
    tmux top touch tox tr trap tree true type ulimit umask uname uniq unittest unset uptime venv
    vitest wait wc whereis which whoami xxd yamllint yes yq py_compile compileall json.tool coverage
    autopep8 black clang-format dprint gofmt gofumpt goimports isort prettier rustfmt shfmt stylua
    yapf eslint golangci-lint rubocop ruff stylelint
""")
_QUIET_CMDLETS = ("get-", "select-", "test-", "where-", "format-", "measure-", "write-")
# These write only when they are given an option such as `--fix`.
_FIXERS = _names("biome eslint golangci-lint rubocop ruff stylelint")
_INTERPRETERS = _names("bash bun dash deno node perl php python ruby sh ts-node tsx zsh")
_TASK_RUNNERS = _names("""
    bun bundle cargo deno dotnet go gradle gradlew just make mise mix mvn npm pnpm poetry rake
    swift task terraform uv yarn
""")
_QUIET_TASKS = _names("""
    audit bench check checks ci clean clippy cover coverage doc env fmt format help info lint list
    ls outdated show sync t tasks test tests tree trust typecheck validate verify version vet view
    which why
""")
_MANIFESTS = {  # what a package manager writes when it adds or removes a dependency
    "go": ["go.mod", "go.sum"],
    "cargo": ["Cargo.toml"],
    **{name: ["pyproject.toml"] for name in ("uv", "poetry")},
    **{name: ["package.json"] for name in ("npm", "pnpm", "yarn", "bun")},
}
_WRAPPERS = _names("builtin bunx command env exec nice nohup npx sudo time timeout uvx xargs")
_WRAPPERS_ARGUMENT = r"\w+=|-|\d+[smh]?$|\{\}$"  # an assignment, an option, a duration or `{}`
# A program, and the argument after which it runs another.
_RUNS_NEXT_WORD = _names("uv:run poetry:run pipenv:run pdm:run bundle:exec pnpm:exec python:-m")
# Signs that a script in Python, JavaScript or the like writes to files.
_WRITES = (
    r"(?<!stdout\.)(?<!stderr\.)write|append[A-Z]|copy|rename|\.save|\.to_[a-z]{3,4}\(|dump\(|put_con"
    r"""|inplace|subprocess|system\(|execSync|, ?(?:mode=)?["'](?:[wax]|r\+|>)[bt+>]?["']"""
)


def program(word: str) -> str:
    name = os.path.basename(word).removesuffix(".exe")
    return "python" if name.startswith("python") else name


def unwrap(words: list[str]) -> list[str]:
    """Drop what only launches the real program: assignments, `env`, `uv run` and the like."""
    start = 0
    while start < len(words):
        name, following = program(words[start]), "".join(words[start + 1 : start + 2])
        if name == "command" and following == "-v":  # which only looks the program up
            return []
        if f"{name}:{following}" in _RUNS_NEXT_WORD:
            start += 2
        elif name in _WRAPPERS or re.match(_WRAPPERS_ARGUMENT, words[start]):
            start += 1
        else:
            break
    return words[start:]


def operands(args: list[str], valued: Container[str] = ()) -> list[str]:
    """Leave out options, and the values of those in `valued`."""
    pairs = zip(["", *args], args, strict=False)
    return [arg for previous, arg in pairs if arg and arg[0] != "-" and previous not in valued]


def option(args: list[str], *names: str) -> str | None:
    """Return the value of the first of these options that is given."""
    for arg, following in zip(args, [*args[1:], ""], strict=False):
        name, equals, value = arg.partition("=")
        if name in names:
            return value if equals else following
    return None


def destinations(args: list[str], cwd: str) -> list[tuple[str, str]]:
    """Pair each file given to `cp` or `mv` with where it goes."""
    names = operands(args, ("-t", "-m"))
    folder = option(args, "-t", "--target-directory")
    if not folder and len(names) < 2:
        return []
    target = folder or names.pop()
    # A renamed folder is a folder too by now, so only a file can be told to have gone inside one.
    is_one_file = len(names) == 1 and bool(os.path.splitext(names[0])[1])
    is_folder = folder or len(names) > 1 or target.endswith(("/", "."))
    if is_folder or (is_one_file and os.path.isdir(os.path.join(cwd, target))):
        return [(name, os.path.join(target, os.path.basename(name.rstrip("/")))) for name in names]
    return [(name, target) for name in names]


def written(words: list[str], stdin: str | None, cwd: str, redirected: bool) -> list[str]:
    """List the files, folders and patterns, as typed, that a command may write to."""
    name, args = program(words[0]), words[1:]
    if name in ("sed", "gsed", "perl", "ruby") and any(map(_in_place, args)):
        return _edited_in_place(args)
    if name in ("cp", "install", "rsync", "mv"):
        return [target for _, target in destinations(args, cwd)]
    if name in ("tee", "sponge", "ed", "ex", "truncate"):
        return operands(args)
    if name == "dd":
        return [arg[3:] for arg in args if arg.startswith("of=")]
    if name == "find":
        return _written_by_find(args, cwd)
    if name in ("curl", "sort"):
        return [output] if (output := option(args, "-o", "--output")) else []
    if (name == "yq" and "-i" in args) or (name.endswith("awk") and "inplace" in args):
        return _files(args) or HERE
    if name in _FIXERS and {"--fix", "--autocorrect", "-A"}.intersection(args):
        return _files(args) or HERE
    if name.lower().startswith(_QUIET_CMDLETS):
        return []
    if name in _QUIET or {"--help", "--version", "--noEmit", "--dry-run"}.intersection(args):
        return []
    if name in _INTERPRETERS:
        inline = option(args, "-c", "-e", "-p", "-r", "--eval", "-pe", "-ne")
        if inline is None and ("-" in args or not operands(args)):
            inline = stdin or ""
        if inline is not None:
            return _written_by_code(inline, args)
    if redirected:
        return []  # a generator that prints its work
    if name in _TASK_RUNNERS:
        return _written_by_task(name, args)
    if name in _INTERPRETERS and operands(args):
        return _written_by_unknown_program(operands(args), args)
    return _written_by_unknown_program([name, *args], args)


def _in_place(arg: str) -> bool:
    return bool(re.match(r"-[Eanlprsuwz0-9]*i|--in-place", arg))


def _edited_in_place(args: list[str]) -> list[str]:
    """The first operand is the script, unless an option such as `-e` gives that."""
    script_options = {arg for arg in args if re.fullmatch(r"-[a-zA-Z0]*[ef]", arg)}
    files = operands(args, script_options)
    if not script_options and not option(args, "--expression", "--file"):
        files = files[1:]
    return files or HERE


def _written_by_unknown_program(words: list[str], args: list[str]) -> list[str]:
    """`words` are the program, or the script that an interpreter runs, and what follows it."""
    name, *rest = words
    runs_tests = "test" in re.split(r"s?[\W_]+", name) or "--test" in args or rest[:1] == ["test"]
    if runs_tests:
        return []
    output = option(args, "-o", "--out", "--output")
    return [output] if output else _files(rest) or HERE


def _files(words: list[str]) -> list[str]:
    """Pick the words that look like the name of a file."""
    shape = r"(?!-)[\w@~*./\[\]\x00-]*\.[A-Za-z\x00][\w\x00]*|(?:[\w./-]*/)?[A-Z][a-z]+file"
    return [word for word in words if len(word) < 300 and re.fullmatch(shape, word)]


def _written_by_code(code: str, args: list[str]) -> list[str]:
    if not re.search(_WRITES, code):
        return []
    strings = re.findall(r"""(?<=["'`])[^\s"'`]++(?=["'`])""", code)
    names = _files([re.sub(r"\$?\{\w*\}", "*", string) for string in strings] + args)
    # The script may join a bare name to any folder.
    return [*names, *(f"*/{name}" for name in names if "/" not in name)] or HERE


def _written_by_find(args: list[str], cwd: str) -> list[str]:
    """`find` writes to what it finds if the program after `-exec` writes."""
    start = next((n for n, arg in enumerate(args) if arg in ("-exec", "-execdir")), len(args))
    inner = unwrap(args[start + 1 :])
    if not inner or program(inner[0]) == "find" or not written(inner, None, cwd, False):
        return []
    folder = "." if args[0].startswith("-") else args[0]
    pattern = option(args, "-name")
    return [f"{folder}/{pattern}", f"{folder}/*/{pattern}"] if pattern else [folder]


def _written_by_task(runner: str, args: list[str]) -> list[str]:
    tasks = [word for word in operands(args, ("-C", "--prefix", "--filter")) if word != "run"]
    task = tasks[0] if tasks else ""
    if task in ("add", "get", "i", "install", "mod", "remove", "update"):
        return _MANIFESTS.get(runner, [])
    compiles = task == "build" and runner in ("go", "cargo", "swift", "dotnet")
    if compiles or _QUIET_TASKS.intersection(re.split(r"[:_-]", task)):
        return []
    return [option(args, "-C", "--prefix") or "."]
