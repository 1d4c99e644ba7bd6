"""Finds each source's logs in its folders, without reading them. This runs at every commit.

`matching` serves most agents. One that keeps many logs has a function of its own, which passes
over other projects' folders unless the scope is wide.
"""

import os
import re
from collections.abc import Iterable, Iterator
from itertools import islice

from agent_git.agents.description import Lister
from agent_git.agents.protocol import Scope

CURSOR_TRANSCRIPTS = "agent-transcripts"
VS_CODE_TRANSCRIPTS = os.path.join("GitHub.copilot-chat", "transcripts")

_CLAUDE_SLUG_LENGTH = 200  # a longer one is cut here, and gains a hash
_CODEX_RECENT_DAYS = 2


def entries(folder: str) -> list[os.DirEntry[str]]:
    """List a folder by name. One that is missing or unreadable is empty."""
    try:
        with os.scandir(folder) as listing:
            return sorted(listing, key=lambda entry: entry.name)
    except OSError:
        return []


def files_in(folder: str, *endings: str, depth: int = 0) -> Iterator[str]:
    """List the files with one of these endings, down to `depth` folders below."""
    for entry in entries(folder):
        if entry.name.endswith(endings) and entry.is_file():
            yield entry.path
        elif depth and entry.is_dir():
            yield from files_in(entry.path, *endings, depth=depth - 1)


def matching(*patterns: str) -> Lister:
    """Make a lister of the files that match glob patterns."""

    def lister(folders: list[str], scope: Scope) -> Iterator[str]:
        import glob

        for folder in filter(os.path.isdir, folders):
            for pattern in patterns:
                place = os.path.join(glob.escape(folder), os.path.normpath(pattern))
                yield from filter(os.path.isfile, sorted(glob.glob(place, recursive=True)))

    return lister


def claude_code(folders: list[str], scope: Scope) -> Iterator[str]:
    our_slugs = [_claude_slug(root) for root in scope.roots]
    chosen_name = os.environ.get("CLAUDE_CODE_PROJECT_DIR_NAME")
    for project in entries(os.path.join(folders[0], "projects")):
        slug = project.name[:_CLAUDE_SLUG_LENGTH]
        if scope.wide or slug == chosen_name or _overlaps_any(slug, our_slugs):
            for entry in entries(project.path):
                if entry.name.endswith(".jsonl"):
                    yield entry.path
                else:
                    yield from _claude_subagents(os.path.join(entry.path, "subagents"))


def _claude_slug(folder: str) -> str:
    # Claude Code replaces UTF-16 units, so a character such as an emoji gives two dashes.
    slug = re.sub("[^A-Za-z0-9]", lambda found: "--" if found[0] > "\uffff" else "-", folder)
    return slug[:_CLAUDE_SLUG_LENGTH]


def _claude_subagents(folder: str) -> Iterator[str]:
    for entry in entries(folder):
        if entry.is_dir(follow_symlinks=False):
            yield from _claude_subagents(entry.path)
        elif entry.name.startswith("agent-") and entry.name.endswith(".jsonl"):
            yield entry.path


def _overlaps_any(slug: str, our_slugs: list[str]) -> bool:
    """Say whether a path spelt with dashes may be inside or above one of ours."""
    theirs = slug.rstrip("-") + "-"
    for our_slug in our_slugs:
        ours = our_slug.rstrip("-") + "-"
        if theirs.startswith(ours) or ours.startswith(theirs):
            return True
    return False


def codex(folders: list[str], scope: Scope) -> Iterator[str]:
    days = _numbered_folders(os.path.join(folders[0], "sessions"), depth=3)
    if scope.wide:
        searched = [*days, os.path.join(folders[0], "archived_sessions")]
    else:
        searched = list(islice(days, _CODEX_RECENT_DAYS))
    for folder in searched:
        paths = {entry.name: entry.path for entry in entries(folder)}
        for name, path in paths.items():
            is_only_copy = name.endswith(".jsonl.zst") and name.removesuffix(".zst") not in paths
            if name.endswith(".jsonl") or is_only_copy:
                yield path


def _numbered_folders(folder: str, depth: int) -> Iterator[str]:
    """Yield folders such as `YYYY/MM/DD`, newest first."""
    if depth == 0:
        yield folder
        return
    for entry in reversed(entries(folder)):
        if entry.name.isdigit():
            yield from _numbered_folders(entry.path, depth - 1)


def copilot_vscode(folders: list[str], scope: Scope) -> Iterator[str]:
    for user in folders:
        yield from _one_for_each_chat(
            os.path.join(user, "globalStorage", "emptyWindowChatSessions")
        )
        for workspace in entries(os.path.join(user, "workspaceStorage")):
            yield from _one_for_each_chat(
                os.path.join(workspace.path, VS_CODE_TRANSCRIPTS),
                os.path.join(workspace.path, "chatSessions"),
            )


def _one_for_each_chat(*folders: str) -> Iterable[str]:
    """A chat can have several files. Prefer that of a later folder, and `.jsonl` to `.json`."""
    by_chat = {}
    for folder in folders:
        for path in files_in(folder, ".json", ".jsonl"):
            by_chat[os.path.splitext(os.path.basename(path))[0]] = path
    return by_chat.values()


def gemini_cli(folders: list[str], scope: Scope) -> Iterator[str]:
    for home in folders:
        start_folders = {} if scope.wide else gemini_start_folders(home)
        for project in entries(os.path.join(home, "tmp")):
            start_folder = start_folders.get(project.name)
            if start_folder is None or scope.overlaps(start_folder):
                yield from files_in(os.path.join(project.path, "chats"), ".jsonl", ".json", depth=2)


def gemini_start_folders(home: str) -> dict[str, str]:
    """Map the name of each of Gemini CLI's projects to the folder that it was started in."""
    from agent_git.agents.shared import whole_files
    from agent_git.formats.fields import is_folder

    projects = whole_files.read_object(os.path.join(home, "projects.json")).get("projects")
    if not isinstance(projects, dict):
        return {}
    return {str(name): folder for folder, name in projects.items() if is_folder(folder)}


def opencode(folders: list[str], scope: Scope) -> Iterable[str]:
    """List databases, and the folder that older releases kept for each conversation."""
    chosen_name = os.path.expanduser(os.environ.get("OPENCODE_DB", ""))
    found: list[str] = []
    for folder in folders:
        databases = files_in(folder, ".db")
        found += (path for path in databases if os.path.basename(path).startswith("opencode"))
        if os.path.isfile(chosen := os.path.join(folder, chosen_name)):
            found.append(os.path.normpath(chosen))
        found += (entry.path for entry in entries(os.path.join(folder, "storage", "message")))
    return dict.fromkeys(found)


def pi(folders: list[str], scope: Scope) -> Iterator[str]:
    home, *chosen_folders = folders
    our_slugs = ["--" + re.sub(r"[/\\:]", "-", root.lstrip("/\\")) for root in scope.roots]
    for folder in (os.path.join(home, "sessions"), *chosen_folders):
        yield from files_in(folder, ".jsonl")
        for project in entries(folder):
            if scope.wide or _overlaps_any(project.name, our_slugs):
                yield from files_in(project.path, ".jsonl", depth=2)


def cursor(folders: list[str], scope: Scope) -> Iterator[str]:
    for project in entries(os.path.join(folders[0], "projects")):
        if scope.wide or cursor_workspace(project.name, scope):
            yield from files_in(os.path.join(project.path, CURSOR_TRANSCRIPTS), ".jsonl", depth=3)


def cursor_workspace(project: str, scope: Scope) -> str | None:
    """Find the folder, in or above a worktree, that one of Cursor's projects is named after.

    The name cannot be turned back into a path, so it is compared with the folders that exist.
    """
    wanted = _cursor_slug(project)
    queue = []
    for folder in scope.roots:
        while _cursor_slug(folder).startswith(wanted) and _cursor_slug(folder) != wanted:
            folder, last_part = os.path.split(folder)
            if not last_part:
                break
        queue.append(folder)
    for folder in queue:  # the loop also visits the subfolders that it appends
        if _cursor_slug(folder) == wanted:
            return folder
        if wanted.startswith(_cursor_slug(folder)) and scope.locate(folder):
            queue += (e.path for e in entries(folder) if e.is_dir(follow_symlinks=False))
    return None


def _cursor_slug(folder: str) -> str:
    return re.sub(r"[\W_]+", "-", folder).strip("-").lower() + "-"


def sidecars(folders: list[str], scope: Scope) -> Iterable[str]:
    from agent_git.agents.sidecars import find_sidecars  # which agents' hooks never need

    return find_sidecars(scope)


def captures(folders: list[str], scope: Scope) -> Iterator[str]:
    return files_in(folders[0], ".jsonl")
