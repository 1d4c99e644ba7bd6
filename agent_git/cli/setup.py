"""git agent install, git agent uninstall"""

import os
import shlex
import sys

from agent_git.project import INSTALLED, Project
from agent_git.record import journal
from agent_git.triggers.catch_up import Wanted, catch_up, with_project


def install() -> None:
    """Record every commit from now on, and examine earlier ones."""

    def job(project: Project) -> None:
        repo = project.repo
        with open(os.path.join(os.path.dirname(__file__), "../../hooks/git-hook")) as template:
            script = template.read().replace("@PYTHON@", shlex.quote(sys.executable))
        for name in ("post-commit", "post-merge", "post-rewrite", "post-applypatch"):
            path = os.path.join(repo.common_dir, "hooks", name)
            with open(path, "w") as file:
                file.write(script)
            os.chmod(path, 0o755)
        if not project.installed:
            journal.start(repo)
            open(os.path.join(repo.state_dir, INSTALLED), "w").close()
        catch_up(project, Wanted(sweep=True, branches=True))

    with_project(job, reading=False)
