"""git agent install, uninstall and status"""

from collections.abc import Sequence
from typing import Annotated

from agent_git.cli.arguments import Json, repository
from agent_git.cli.output import present, say
from agent_git.cli.progress import ProgressListener
from agent_git.cli.spec import Option
from agent_git.model import UserError
from agent_git.views import changes

_NEXT = """Every commit is recorded from now on. Try:
    git agent-blame FILE    who wrote each line
    git agent stats         totals by agent and model
    git agent status        check the set-up"""

Global = Annotated[
    bool, Option("--global", help="Every repository that your logs name, and future clones.")
]


def install(
    share: Annotated[
        Sequence[str], Option("--share", metavar="REMOTE", help="Share notes through a remote.")
    ] = (),
    agent_hooks: Annotated[
        bool, Option("--agent-hooks", help="Also capture what agents' shell commands write.")
    ] = False,
    everything: Global = False,
) -> None:
    """Record every commit from now on, and examine earlier ones."""
    if not everything:
        say(changes.set_up(repository().install(share=share, agent_hooks=agent_hooks)))
    elif share:
        raise UserError("--share names one repository's remote; use it there, without --global")
    else:
        from agent_git.api import everywhere

        for folder, done in everywhere.install(ProgressListener(), agent_hooks):
            say(changes.set_up(done, folder))
    print(_NEXT)


def uninstall(everything: Global = False) -> None:
    """Stop recording, and put hooks and settings back. Notes and events are kept."""
    if everything:
        from agent_git.api import everywhere

        for folder, done in everywhere.uninstall(ProgressListener()):
            say(changes.set_up(done, folder))
    else:
        say(changes.set_up(repository().uninstall()))
    print("Uninstalled. The notes are kept, and blame still reads them.")


def status(as_json: Json = False) -> None:
    """Find out why something is not recorded, and how to fix it."""
    from agent_git.views.status import as_text

    present(repository().status(), as_json, as_text)
