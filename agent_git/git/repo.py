"""A repository: where it is, its settings, its refs and its objects."""

import os
import subprocess
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from agent_git.files import read_text
from agent_git.git import process
from agent_git.git.location import Location
from agent_git.model import UserError

if TYPE_CHECKING:
    from agent_git.git.ignores import Ignores

LIST_CONFIG = ("config", "--list", "-z")
# The user has just answered git's own prompts. A hook fails rather than ask again.
_NO_PROMPTS = {
    "GIT_TERMINAL_PROMPT": "0",
    "GCM_INTERACTIVE": "never",
    "SSH_ASKPASS": "false",
    "SSH_ASKPASS_REQUIRE": "force",
}


class Commit(NamedTuple):
    id: str
    parents: tuple[str, ...]
    author: str
    email: str
    authored: int
    committed: int
    message: str

    @property
    def subject(self) -> str:
        return self.message.partition("\n")[0]

    @property
    def identity(self) -> tuple[str, int, str]:
        """What a rebase or a cherry-pick keeps. Commits that share it are copies of each other."""
        return self.email, self.authored, self.subject


def _person(field: str) -> tuple[str, str, int]:
    """Read the name, address and time in a commit's `author` or `committer` line."""
    name, _, rest = field.partition("<")
    email, _, when = rest.rpartition(">")
    seconds = (when.split() or ["0"])[0]
    is_plausible = seconds.isdecimal() and len(seconds) < 12
    return name.strip(), email, int(seconds) if is_plausible else 0


def as_input(names: Iterable[str]) -> bytes:
    """Write names as git's `--stdin` reads them."""
    return os.fsencode("".join(f"{name}\n" for name in names))


class GitRepo:
    """What git knows of a repository. Answers are remembered, so make a new one for each job."""

    def __init__(self, location: Location) -> None:
        self.location, self.state_dir = location, location.state_dir
        self.git_dir = location.git_dir
        self.common_dir = location.common_dir
        self.top = location.top
        self._cwd = self.top or self.git_dir
        self._env = {"GIT_DIR": self.git_dir} | ({"GIT_WORK_TREE": self.top} if self.top else {})
        self.left_out: dict[str, bool] = {}  # what paths.left_out has learnt
        self._reader: subprocess.Popen[bytes] | None = None
        self._begun: dict[tuple[str, ...], subprocess.Popen[bytes]] = {}
        self.may_fetch = False  # whether a partial clone may get the objects that it lacks
        self.has_missed_objects = False  # some answer was given without objects that it needed
        self._objects()  # git gets ready while we do

    @cached_property
    def is_partial(self) -> bool:
        """Say whether this is a partial clone, by the mark that git puts beside such packs."""
        packs = os.path.join(self.common_dir, "objects", "pack")
        return os.path.isdir(packs) and any(n.endswith(".promisor") for n in os.listdir(packs))

    def _environment(self, more: Mapping[str, str] | None) -> dict[str, str]:
        is_held_back = self.is_partial and not self.may_fetch
        return self._env | (process.NO_FETCHING if is_held_back else {}) | dict(more or {})

    def start(
        self, *args: str, env: Mapping[str, str] | None = None, stderr: int = subprocess.PIPE
    ) -> "subprocess.Popen[bytes]":
        return process.start(*args, cwd=self._cwd, env=self._environment(env), stderr=stderr)

    def connect(self, *args: str, attended: bool) -> "subprocess.Popen[bytes]":
        """Start a command that reaches a remote. `attended` lets it ask for a password."""
        return process.start(
            *args, cwd=self._cwd, env=self._env | ({} if attended else _NO_PROMPTS)
        )

    def run(
        self,
        *args: str,
        stdin: bytes = b"",
        check: bool = True,
        env: Mapping[str, str] | None = None,
    ) -> bytes:
        begun = self._begun.pop(args, None)
        return process.finish(begun or self.start(*args, env=env), stdin, check)

    def begin(
        self, *args: str, env: Mapping[str, str] | None = None, is_streamed: bool = False
    ) -> None:
        """Start a command now, for which `run` or `stream` will be called shortly."""
        if args not in self._begun:
            stderr = subprocess.DEVNULL if is_streamed else subprocess.PIPE
            self._begun[args] = self.start(*args, env=env, stderr=stderr)

    def lines(self, *args: str, stdin: bytes = b"", check: bool = True) -> list[str]:
        return os.fsdecode(self.run(*args, stdin=stdin, check=check)).split("\n")[:-1]

    def stream(
        self, *args: str, stdin: bytes = b"", env: Mapping[str, str] | None = None
    ) -> Iterator[bytes]:
        self.begin(*args, env=env, is_streamed=True)
        try:
            yield from process.stream(self._begun.pop(args), stdin)
        except process.GitError as error:
            if not self.is_partial:
                raise
            raise process.GitError(
                "this partial clone lacks objects that are needed, and they could not be fetched"
            ) from error

    @property
    def without_index(self) -> dict[str, str]:
        """Spares git loading a large index for attributes, which only a sparse checkout needs."""
        sparse = os.path.exists(os.path.join(self.git_dir, "info", "sparse-checkout"))
        return {} if sparse else {"GIT_INDEX_FILE": os.path.join(self.state_dir, "no-index")}

    def close(self) -> None:
        for running in filter(None, (self._reader, *self._begun.values())):
            running.kill()
            running.communicate()
        self._reader, self._begun = None, {}
        if "ignores" in vars(self):
            self.ignores.close()

    @cached_property
    def ignores(self) -> "Ignores":
        from agent_git.git.ignores import Ignores  # most readers never ask

        return Ignores(self.worktrees)

    @cached_property
    def config(self) -> dict[str, list[str]]:
        """Every value of every setting, by git's lower-cased key."""
        values: dict[str, list[str]] = {}
        for entry in os.fsdecode(self.run(*LIST_CONFIG)).split("\0")[:-1]:
            key, has_value, value = entry.partition("\n")
            values.setdefault(key, []).append(value if has_value else "true")
        return values

    def reload_config(self) -> None:
        vars(self).pop("config", None)

    def setting(self, key: str) -> str | None:
        return self.config[key][-1] if key in self.config else None

    def refs(self, *prefixes: str) -> dict[str, str]:
        listed = self.lines("for-each-ref", "--format=%(refname) %(objectname)", *prefixes)
        return dict(line.split(" ") for line in listed)

    def _objects(self) -> "subprocess.Popen[bytes]":
        # We ask for many objects that may not exist, and git would try to fetch each of them.
        if not self._reader:
            env = self._env | process.NO_FETCHING
            self._reader = process.start(
                "cat-file", "--batch", cwd=self._cwd, env=env, stderr=subprocess.DEVNULL
            )
        return self._reader

    def read(self, name: str) -> tuple[str, bytes] | None:
        """Return the id and content of the object that git knows by `name`, if any."""
        if "\n" in name or "\0" in name:
            return None
        reader = self._objects()
        requests, answers = reader.stdin, reader.stdout
        assert requests and answers
        requests.write(os.fsencode(name) + b"\n")
        requests.flush()
        header = answers.readline().split()
        if not header:  # some names, such as a missing upstream, make git exit
            reader.communicate()
            self._reader = None
        if len(header) != 3 or not header[2].isdigit():
            return None
        content = answers.read(int(header[2]))
        answers.read(1)
        return header[0].decode(), content

    def blob(self, name: str | None) -> bytes:
        found = self.read(name) if name else None
        return found[1] if found else b""

    def commit(self, name: str) -> Commit | None:
        found = self.read(f"{name}^{{commit}}")
        if not found:
            return None
        head, _, message = found[1].decode(errors="replace").partition("\n\n")
        fields = [line.partition(" ")[::2] for line in head.split("\n")]
        parents = tuple(value for field, value in fields if field == "parent")
        named = dict(fields)
        _, _, committed = _person(named.get("committer", ""))
        return Commit(found[0], parents, *_person(named.get("author", "")), committed, message)

    def resolve(self, revision: str) -> Commit:
        """Like `commit`, for a revision that the user typed."""
        named = self.read(revision)
        commit = self.commit(named[0]) if named else None
        if not commit:
            unborn = revision == "HEAD"
            raise UserError("there are no commits yet" if unborn else f"bad revision '{revision}'")
        return commit

    def rev_list(self, *revisions: str, options: tuple[str, ...] = ()) -> list[str]:
        """List a range's commits, parents first."""
        order = ("--topo-order", "--reverse")
        return self.lines("rev-list", *order, *options, "--end-of-options", *revisions, "--")

    def branch_history(self, *options: str) -> list[str]:
        """List the commits of every local branch and of HEAD, parents first."""
        heads = ["HEAD"] if self.commit("HEAD") else []
        return self.rev_list(*heads, options=(*options, "--branches"))

    @cached_property
    def shallow(self) -> frozenset[str]:
        """A shallow clone's boundary commits, which seem to add every line."""
        return frozenset(read_text(os.path.join(self.common_dir, "shallow")).split())

    @cached_property
    def worktrees(self) -> dict[str, str]:
        """Map each worktree's git directory to its top folder."""
        found = {}
        if os.path.basename(self.common_dir) == ".git":
            found[self.common_dir] = os.path.dirname(self.common_dir)
        linked = os.path.join(self.common_dir, "worktrees")
        names = os.listdir(linked) if os.path.isdir(linked) else []
        for name in names:
            git_dir = os.path.join(linked, name)
            if pointer := read_text(os.path.join(git_dir, "gitdir")).strip("\r\n"):
                found[git_dir] = os.path.realpath(os.path.join(git_dir, os.path.dirname(pointer)))
        return found | ({self.git_dir: self.top} if self.top else {})
