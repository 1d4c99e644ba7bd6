"""Which files a program may write, judging by its arguments alone."""

import os
import re

HERE = ["."]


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
_MANIFESTS = {
    "go": ["go.mod", "go.sum"],
    "cargo": ["Cargo.toml"],
    **{name: ["pyproject.toml"] for name in ("uv", "poetry")},
    **{name: ["package.json"] for name in ("npm", "pnpm", "yarn", "bun")},
}
_WRAPPERS = _names("builtin bunx command env exec nice nohup npx sudo time timeout uvx xargs")
_RUNS_NEXT_WORD = _names("uv:run poetry:run pipenv:run pdm:run bundle:exec pnpm:exec python:-m")
_WRITES = (
    r"(?<!stdout\.)(?<!stderr\.)write|append[A-Z]|copy|rename|\.save|\.to_[a-z]{3,4}\(|dump\(|put_con"
    r"""|inplace|subprocess|system\(|execSync|, ?(?:mode=)?["'](?:[wax]|r\+|>)[bt+>]?["']"""
)


def program(word: str) -> str:
    name = os.path.basename(word).removesuffix(".exe")
    return "python" if name.startswith("python") else name


def unwrap(words: list[str]) -> list[str]:
    """Drop what only launches the real program: assignments, `env`, `uv run` and the like."""
    at = 0
    while at < len(words):
        name = program(words[at])
        if name == "command" and words[at + 1 : at + 2] == ["-v"]:
            return []
        if f"{name}:{''.join(words[at + 1 : at + 2])}" in _RUNS_NEXT_WORD:
            at += 2
        elif name in _WRAPPERS or re.match(r"\w+=|-|\d+[smh]?$|\{\}$", words[at]):
            at += 1
        else:
            break
    return words[at:]


def operands(args: list[str], valued: tuple[str, ...] = ()) -> list[str]:
    """Leave out options, and the values of those in `valued`."""
    pairs = zip(["", *args], args, strict=False)
    return [arg for last, arg in pairs if arg and arg[0] != "-" and last not in valued]


def option(args: list[str], *names: str) -> str | None:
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
    into = (
        folder
        or len(names) > 1
        or target.endswith(("/", "."))
        # A renamed folder is a folder too by now, so only a file can be told to have gone inside.
        or (os.path.splitext(names[0])[1] and os.path.isdir(os.path.join(cwd, target)))
    )
    return [
        (name, os.path.join(target, os.path.basename(name.rstrip("/"))) if into else target)
        for name in names
    ]


def written(words: list[str], stdin: str | None, cwd: str, redirected: bool) -> list[str]:
    """List the files, folders and patterns, as typed, that a command may write to."""
    name, args = program(words[0]), words[1:]
    if name in ("sed", "gsed", "perl", "ruby") and any(map(_in_place, args)):
        script_options = tuple(a for a in args if re.fullmatch(r"-[a-zA-Z0]*[ef]", a))[:9]
        given = script_options or option(args, "--expression", "--file")
        return operands(args, script_options)[0 if given else 1 :] or HERE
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
    script, *rest = (operands(args) if name in _INTERPRETERS else None) or [name, *args]
    if "test" in re.split(r"s?[\W_]+", script) or "--test" in args or rest[:1] == ["test"]:
        return []
    output = option(args, "-o", "--out", "--output")
    return [output] if output else _files(rest) or HERE


def _in_place(arg: str) -> bool:
    return bool(re.match(r"-[Eanlprsuwz0-9]*i|--in-place", arg))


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
    start = next((at for at, arg in enumerate(args) if arg in ("-exec", "-execdir")), len(args))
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
