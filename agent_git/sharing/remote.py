"""A repository that notes travel to and from, and the three connections that we make to it."""

import os
import re
import subprocess
from hashlib import sha1

from agent_git.git import partial
from agent_git.git.notes import clear_stale_lock
from agent_git.git.process import GitError
from agent_git.git.repo import GitRepo
from agent_git.model import UserError
from agent_git.notes.store import REF, REMOTES

_UNATTENDED_SECONDS = 600
_MAX_CAUSE = 600  # characters
_USUAL_REFS = ("refs/heads/*", "refs/tags/*", "refs/notes/*")
_FETCH_NOTHING_ELSE = (
    *("--no-tags", "--no-prune-tags", "--refmap=", "--no-recurse-submodules"),
    *("--no-write-fetch-head", "--no-auto-gc", "--no-filter"),
)
_PUSH_NOTHING_ELSE = ("--no-verify", "--no-follow-tags", "--recurse-submodules=no")


def refspec(name: str) -> str:
    """A wildcard, because git fails to fetch a plain ref that the remote lacks."""
    return f"+{REF}*:{REMOTES}{name}/agent-git*"


def default_name(repo: GitRepo) -> str:
    """The current branch's upstream, or origin."""
    branch = "".join(repo.lines("symbolic-ref", "-q", "HEAD", check=False))
    upstream = repo.setting(f"branch.{branch.removeprefix('refs/heads/')}.remote")
    return upstream if upstream and upstream != "." else "origin"


def _cause(errors: bytes) -> str:
    """Prefer the server's words, then the refused ref's, to git's closing line."""
    lines = [" ".join(line.split()) for line in errors.decode(errors="replace").splitlines()]
    said = [line.removeprefix("remote:").strip() for line in lines if line.startswith("remote:")]
    said = [line.removeprefix("error: ") for line in said if re.search(r"\w", line)]
    if said:
        return "; ".join(dict.fromkeys(said))[:_MAX_CAUSE]
    for start in ("! ", "fatal:", "error:", ""):
        if found := [line for line in lines if line.startswith(start) and line != start]:
            cause = re.sub(r"^! \[.*?\] \S+ -> ", "", found[0]).removeprefix(start)
            return cause.strip()[:_MAX_CAUSE]
    return "git failed"


class Remote:
    """A configured remote, or an address. `attended` lets git ask for a password."""

    def __init__(self, repo: GitRepo, address: str, attended: bool = True) -> None:
        self.repo, self.address, self._attended = repo, address, attended
        self.configured = f"remote.{address}.url" in repo.config
        if not self.configured and os.path.exists(address):
            self.address = os.path.abspath(address)
        elif not self.configured and ":" not in address:
            raise UserError(f"no such remote: {address}")
        digest = sha1(os.fsencode(self.address), usedforsecurity=False).hexdigest()
        self.name = address if self.configured else f"url-{digest[:12]}"
        self.label = re.sub(r"//[^/]*@", "//", address)  # without any password
        self.tracking = f"{REMOTES}{self.name}/agent-git"
        self.branches = f"refs/remotes/{self.name}/"

    def push_targets(self, only: str | None = None) -> list["Remote"]:
        """Where pushes go. A push URL may be another repository, with other commits and notes."""
        if not self.configured:
            return [self]
        ask = ("remote", "get-url")
        pushed = self.repo.lines(*ask, "--push", "--all", "--", self.name)
        if pushed == self.repo.lines(*ask, "--", self.name):
            return [self]
        targets = [Remote(self.repo, url, self._attended) for url in ([only] if only else pushed)]
        for target in targets:
            target.branches = self.branches
        return targets

    def _connect(self, *args: str) -> str:
        git = self.repo.connect(*args, attended=self._attended)
        try:
            output, errors = git.communicate(b"", None if self._attended else _UNATTENDED_SECONDS)
        except subprocess.TimeoutExpired:
            git.terminate()
            raise GitError("no answer") from None
        if git.returncode:
            raise GitError(_cause(errors))
        return os.fsdecode(output)

    def refs(self, patterns: tuple[str, ...] = _USUAL_REFS) -> dict[str, str]:
        listed = self._connect("ls-remote", "--refs", "--", self.address, *patterns)
        return {ref: tip for tip, _, ref in (row.partition("\t") for row in listed.split("\n"))}

    def fetch(self, *refspecs: str) -> None:
        self._connect("fetch", "-q", "--prune", *_FETCH_NOTHING_ELSE, "--", self.address, *refspecs)

    def fetch_notes(self, *others: str) -> None:
        clear_stale_lock(self.repo, self.tracking)
        self.fetch(refspec(self.name), *others)

    def complete_notes(self, tip: str) -> None:
        """In a partial clone, a plain fetch brings the remote's notes without their content."""
        if self.repo.is_partial:
            partial.complete(self.repo, ["--no-walk", tip], self._attended)

    def push_notes(self, tip: str) -> None:
        """Never forced: the remote takes `tip` only on top of what it has."""
        plain = ("-c", f"remote.{self.name}.mirror=false", "push", "-q", *_PUSH_NOTHING_ELSE)
        self._connect(*plain, "--", self.address, f"{tip}:{REF}")
        self.track(tip)

    def tracked(self) -> str | None:
        """The remote's notes as last seen."""
        return self.repo.refs(self.tracking).get(self.tracking)

    def track(self, tip: str | None) -> None:
        clear_stale_lock(self.repo, self.tracking)
        change = (self.tracking, tip) if tip else ("-d", self.tracking)
        self.repo.run("update-ref", *change, check=False)
