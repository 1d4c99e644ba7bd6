"""git agent demo"""

import os
from typing import Annotated

from agent_git.cli.spec import Option
from agent_git.model import UserError


def demo(
    keep: Annotated[
        str | None, Option("--keep", metavar="DIR", help="Build it in DIR, and leave it there.")
    ] = None,
) -> None:
    """See it work in a scratch repository. Nothing of yours is read or changed."""
    from pathlib import Path
    from tempfile import TemporaryDirectory

    from agent_git.demo.story import play

    if not keep:
        with TemporaryDirectory(prefix="git-agent-demo-", ignore_cleanup_errors=True) as folder:
            play(Path(folder).resolve())
    elif os.path.exists(keep) and os.listdir(keep):
        raise UserError(f"{keep} is not empty")
    else:
        stage = play(Path(keep).resolve())
        print(f"\nThe repository is {stage.repo}; its logs are read with HOME={stage.home}")
