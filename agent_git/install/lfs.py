"""Living beside Git LFS, whose `pre-push` hook uploads large files.

LFS writes its hooks only into free slots. While our script holds one, the script runs LFS.
"""

import os

from agent_git.files import read_text, replace_file
from agent_git.git.repo import GitRepo
from agent_git.install import hook_files

# LFS takes this for an old hook of its own, and brings it up to date when it next runs.
_PRE_PUSH = '#!/bin/sh\ngit lfs pre-push "$@"\n'


def is_in_use(repo: GitRepo) -> bool:
    """Say whether this clone holds any large files."""
    storage = os.path.expanduser(repo.setting("lfs.storage") or "lfs")
    objects = os.path.join(repo.common_dir, storage, "objects")
    return os.path.isdir(objects) and any(len(name) == 2 for name in os.listdir(objects))


def wrote(path: str) -> bool:
    """Recognise LFS's own hook by its second line, as our script does."""
    return read_text(path).partition("\n")[2].startswith("command -v git-lfs ")


def hand_over(repo: GitRepo, folder: str) -> None:
    """Fill the `pre-push` slot that we have just left. LFS would not do so before the next push."""
    path = hook_files.slot(folder, "pre-push")
    if not os.path.lexists(path) and is_in_use(repo):
        replace_file(path, _PRE_PUSH, 0o777)
