"""Recognises the agents that commit under an account of their own."""

from agent_git.agents.registry import KNOWN_AGENTS
from agent_git.model import Verdict

_BY_ACCOUNT = {account: agent.name for agent in KNOWN_AGENTS for account in agent.github_accounts}
_BY_ADDRESS = {address: agent.name for agent in KNOWN_AGENTS for address in agent.addresses}


def bot(name: str, email: str) -> Verdict | None:
    """Return the verdict on an author's lines, if that author is an agent."""
    mailbox, _, host = email.lower().partition("@")
    if host == "users.noreply.github.com":
        agent = _BY_ACCOUNT.get(mailbox.rpartition("+")[2])  # the mailbox is `ID+ACCOUNT`
    else:
        agent = _BY_ADDRESS.get(email.lower())
    # A plain name proves nothing, since people are called Devin and Jules too.
    if not agent and name.endswith("[bot]"):
        agent = _BY_ACCOUNT.get(name.lower())
    return Verdict("ai", agent) if agent else None
