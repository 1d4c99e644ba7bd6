"""Turn other tools' free text about an agent into a Verdict that is safe to publish."""

import re

from agent_git.formats.agent_trace.documents import Fields, fields, items, text
from agent_git.model import HUMAN, UNKNOWN, Kind, Verdict

MAX_NAME = 250
_PLACEHOLDERS = {"", "unknown", "auto", "default", "<synthetic>", "none", "null", "n/a"}
_AGENTS = {
    "claude-code": ("claude", "claudecode", "claudecodecli"),
    "codex": ("codex", "codexcli", "openaicodex"),
    "copilot": ("copilot", "copilotcli", "githubcopilot", "githubcopilotcli"),
    "gemini-cli": ("gemini", "geminicli"),
    "opencode": ("opencode",),
    "pi": ("pi",),
    "amazon-q": ("amazonq", "amazonqcli"),
    "cursor": ("cursor", "cursoragent", "cursorcli"),
    "amp": ("amp", "ampcode"),
    "qwen-code": ("qwen", "qwencode"),
}
_SPELLINGS = {spelling: agent for agent, spellings in _AGENTS.items() for spelling in spellings}
_HOSTS = {
    "ampcode.com": "amp",
    "cursor.sh": "cursor",
    "cursor.com": "cursor",
    "claude.ai": "claude-code",
    "openai.com": "codex",
    "chatgpt.com": "codex",
    "block.xyz": "goose",
}
# An e-mail address, a URL, or something that starts like a local path.
_PRIVATE = r"(?i)@[^@\s]{1,99}\.[a-z]|%40|%2f|%5c|\\|:/|(^|[\s(=:])[/~]|\.\./|(^|/)(home|users)/"
_PRIVATE_DOMAINS = ("localhost", "local", "internal", "intranet", "lan", "home", "corp", "arpa")


def publishable(value: object) -> str | None:
    """Return a short name, unless it is a placeholder or could reveal a person or a path."""
    name = value.strip() if isinstance(value, str) else ""
    if len(name) > MAX_NAME or name.lower() in _PLACEHOLDERS or not name.isprintable():
        return None
    return None if re.search(_PRIVATE, name) else name


def agent_name(value: object) -> str | None:
    name = publishable(value)
    return name and _SPELLINGS.get(re.sub(r"[-_ ]", "", name.lower()), name)


def model_name(value: object) -> str | None:
    name = publishable(value) or ""
    provider, _, model = name.rpartition("/")
    bare = model if provider.lower() in _PLACEHOLDERS else name
    return None if model.lower() in _PLACEHOLDERS or bare.lower() == "model" else bare


def conversation_verdict(conversation: Fields, tool: str) -> Verdict:
    """Return the verdict on a conversation's lines, supposing that they are an agent's."""
    url = text(conversation, "url")
    related = [fields(entry) for entry in items(conversation.get("related"))]
    sessions = [text(entry, "url") for entry in related if text(entry, "type").lower() == "session"]
    links = [url, *(text(entry, "url") for entry in related)]
    agents = [agent_name(tool), _host_agent(url), *map(_urn_agent, links)]
    public = url if _is_public(url) else None
    ids = [*map(_last_segment, [url, *sessions]), public, *filter(_is_public, sessions)]
    return Verdict(
        "ai",
        agent=next(filter(None, agents), "agent-trace"),
        model=_contributor(conversation)[1],
        conversation=next(filter(None, ids), None),
        url=public,
    )


def conversation_kind(conversation: Fields) -> Kind:
    return _contributor(conversation)[0] or "unknown"


def range_verdict(lines: Fields, kind: Kind, conversation: Verdict) -> Verdict:
    """Apply a range's own contributor over its conversation's."""
    own_kind, model = _contributor(lines)
    kind = own_kind or kind
    if kind in ("human", "unknown"):
        return HUMAN if kind == "human" else UNKNOWN
    return conversation._replace(kind=kind, model=model or conversation.model)


def _contributor(holder: Fields) -> tuple[Kind | None, str | None]:
    contributor = fields(holder.get("contributor"))
    name = (text(contributor, "type", "entitytype") or text(holder, "contributor")).lower()
    kinds: dict[str, Kind] = {"ai": "ai", "mixed": "mixed", "human": "human"}
    model = text(contributor, "modelid", "modelidentifier") or text(holder, "modelid")
    return kinds.get(name, "unknown") if name else None, model_name(model)


def _split(url: str) -> tuple[str, str, str]:
    """Return a URL's scheme, host and path."""
    from urllib.parse import urlsplit

    try:
        parts = urlsplit(url)
        return parts.scheme, parts.hostname or "", parts.path
    except ValueError:
        return "", "", ""


def _host_agent(url: str) -> str | None:
    host = _split(url)[1]
    return _HOSTS.get(".".join(host.split(".")[-2:]))


def _urn_agent(url: str) -> str | None:
    found = re.match(r"(?i)urn:.{1,200}?:session:([^:]+):.", url)
    return agent_name(found[1]) if found else None


def _last_segment(url: str) -> str | None:
    scheme, host, path = _split(url.replace("\\", "/"))
    if scheme == "urn":
        return publishable(re.split("[:/]", path)[-1]) if ":/" not in path else None
    segment = path.rstrip("/").rpartition("/")[2]
    if scheme == "file" or (not host and "/" in path):
        # A transcript is named after its conversation; any other local name may be a person's.
        stem, _, extension = segment.rpartition(".")
        return publishable(stem) if extension.lower() in ("jsonl", "json", "txt") else None
    return publishable(segment)


def _is_public(url: str) -> bool:
    """Accept a plain web address: no credentials, query, fragment, port or private host."""
    plain = r"(?ai)https?://(?:[a-z0-9-]+\.)+([a-z]{2,})(?:/(?:[\w.~:+=,/-]|%(?!40)[0-9a-f]{2})*)?"
    found = re.fullmatch(plain, url) if len(url) <= 2_000 else None
    return found is not None and found[1].lower() not in _PRIVATE_DOMAINS
