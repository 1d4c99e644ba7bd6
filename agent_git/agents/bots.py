"""Agents that commit under an account of their own."""

from agent_git.model import Verdict

_GITHUB_ACCOUNTS = {
    "amazon-q-developer[bot]": "amazon-q",
    "chatgpt-codex-connector[bot]": "codex",
    "claude[bot]": "claude-code",
    "copilot": "copilot",
    "copilot-swe-agent[bot]": "copilot",
    "copilot[bot]": "copilot",
    "cursor[bot]": "cursor",
    "cursoragent": "cursor",
    "devin-ai-integration[bot]": "devin",
    "factory-droid[bot]": "droid",
    "gemini-cli[bot]": "gemini-cli",
    "google-labs-jules[bot]": "jules",
    "kiro-agent[bot]": "amazon-q",
    "openai-code-agent[bot]": "codex",
    "opencode-agent[bot]": "opencode",
}
_ADDRESSES = {
    "amp@ampcode.com": "amp",
    "codex@openai.com": "codex",
    "copilot@github.com": "copilot",
    "cursoragent@cursor.com": "cursor",
    "noreply@anthropic.com": "claude-code",
    "openhands@all-hands.dev": "openhands",
}


def bot(name: str, email: str) -> Verdict | None:
    """Recognise an author by its address or `[bot]` name; people are called Devin and Jules too."""
    account, _, host = email.lower().partition("@")
    agent = _ADDRESSES.get(email.lower())
    if host == "users.noreply.github.com":
        agent = _GITHUB_ACCOUNTS.get(account.rpartition("+")[2])
    if name.endswith("[bot]"):
        agent = agent or _GITHUB_ACCOUNTS.get(name.lower())
    return Verdict("ai", agent) if agent else None
