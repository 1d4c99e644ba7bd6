"""Turns other tools' free text about an agent into a Verdict that is safe to publish."""

import re

from agent_git.formats.agent_trace.documents import Fields, fields, first_text, objects_at
from agent_git.model import HUMAN, UNKNOWN, Kind, Verdict

UNNAMED_AGENT = "agent-trace"

# How other tools spell the agents' names, in lower case and without dashes or spaces. Peers' notes
# are read below the layer that knows the agents' records, which is why this is not in them.
_SPELLINGS = {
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
_BY_SPELLING = {spelling: agent for agent, each in _SPELLINGS.items() for spelling in each}
_BY_HOST = {
    "ampcode.com": "amp",
    "cursor.sh": "cursor",
    "cursor.com": "cursor",
    "claude.ai": "claude-code",
    "openai.com": "codex",
    "chatgpt.com": "codex",
    "block.xyz": "goose",
}

_MAX_NAME_LENGTH = 250
_MAX_URL_LENGTH = 2_000
_KINDS: dict[str, Kind] = {"ai": "ai", "mixed": "mixed", "human": "human"}
_PLACEHOLDERS = {"", "unknown", "auto", "default", "<synthetic>", "none", "null", "n/a"}
# An e-mail address, a URL, or something that starts like a local path.
_PRIVATE = r"(?i)@[^@\s]{1,99}\.[a-z]|%40|%2f|%5c|\\|:/|(^|[\s(=:])[/~]|\.\./|(^|/)(home|users)/"
_PRIVATE_DOMAINS = ("localhost", "local", "internal", "intranet", "lan", "home", "corp", "arpa")
# A web address without credentials, port, query or fragment. The group is its top-level domain.
_PLAIN_URL = r"(?ai)https?://(?:[a-z0-9-]+\.)+([a-z]{2,})(?:/(?:[\w.~:+=,/-]|%(?!40)[0-9a-f]{2})*)?"


def publishable(value: object) -> str | None:
    """Return a short name, unless it is a placeholder or could reveal a person or a path."""
    name = value.strip() if isinstance(value, str) else ""
    if len(name) > _MAX_NAME_LENGTH or name.lower() in _PLACEHOLDERS or not name.isprintable():
        return None
    return None if re.search(_PRIVATE, name) else name


def publishable_agent(value: object) -> str | None:
    """Return an agent's name, in our spelling if we know the agent."""
    name = publishable(value)
    return _BY_SPELLING.get(re.sub(r"[-_ ]", "", name.lower()), name) if name else None


def publishable_model(value: object) -> str | None:
    """Return a model's name. A placeholder may stand for the model, or only for its provider."""
    name = publishable(value) or ""
    provider, _, model = name.rpartition("/")
    if provider.lower() in _PLACEHOLDERS:
        name = model
    return None if model.lower() in _PLACEHOLDERS or name.lower() == "model" else name


def conversation_verdict(conversation: Fields, tool: str) -> Verdict:
    """Return what `range_verdict` starts from. It names an agent whatever its kind."""
    url, related = first_text(conversation, "url"), objects_at(conversation, "related")
    links = [first_text(entry, "url") for entry in related]
    sessions = [
        first_text(entry, "url")
        for entry in related
        if first_text(entry, "type").lower() == "session"
    ]
    # A link of another type leads to something such as an issue, unless it is a whole site.
    sites = [link for link in links if not _has_path(link)]
    # In each of these lists, the first that is not None counts.
    agents = [publishable_agent(tool), _agent_by_host(url), *map(_agent_in_urn, [url, *links])]
    names = [*map(_last_segment, [url, *sessions]), *filter(_is_public, [url, *sessions, *sites])]
    name = next(filter(None, names), None)
    kind, model = _contributor(conversation)
    return Verdict(
        kind or "unknown",
        agent=next(filter(None, agents), UNNAMED_AGENT),
        model=model,
        conversation=name,
        # A note takes a URL for a conversation's name only if it is the link as well.
        url=next(filter(_is_public, [url, name or ""]), None),
    )


def range_verdict(lines: Fields, conversation: Verdict) -> Verdict:
    """Apply a range's own contributor over its conversation's."""
    own_kind, own_model = _contributor(lines)
    kind = own_kind or conversation.kind
    if kind == "human":
        return HUMAN
    if kind == "unknown":
        return UNKNOWN
    return conversation._replace(kind=kind, model=own_model or conversation.model)


def _contributor(holder: Fields) -> tuple[Kind | None, str | None]:
    """Return the kind and the model. A contributor is an object, or only the name of its type."""
    contributor = fields(holder.get("contributor"))
    name = first_text(contributor, "type", "entitytype") or first_text(holder, "contributor")
    model = first_text(contributor, "modelid", "modelidentifier") or first_text(holder, "modelid")
    kind = _KINDS.get(name.lower(), "unknown") if name else None
    return kind, publishable_model(model)


def _split(url: str) -> tuple[str, str, str]:
    """Return a URL's scheme, host and path."""
    from urllib.parse import urlsplit

    try:
        parts = urlsplit(url)
        return parts.scheme, parts.hostname or "", parts.path
    except ValueError:
        return "", "", ""


def _has_path(url: str) -> bool:
    _, _, path = _split(url)
    return path not in ("", "/")


def _agent_by_host(url: str) -> str | None:
    _, host, _ = _split(url)
    return _BY_HOST.get(".".join(host.split(".")[-2:]))


def _agent_in_urn(url: str) -> str | None:
    found = re.match(r"(?i)urn:.{1,200}?:session:([^:]+):.", url)
    return publishable_agent(found[1]) if found else None


def _last_segment(url: str) -> str | None:
    scheme, host, path = _split(url.replace("\\", "/"))
    if scheme == "urn":
        wraps_url = ":/" in path
        return None if wraps_url else publishable(re.split("[:/]", path)[-1])
    segment = path.rstrip("/").rpartition("/")[2]
    if scheme == "file" or (not host and "/" in path):
        # A transcript is named after its conversation; any other local name may be a person's.
        stem, _, extension = segment.rpartition(".")
        return publishable(stem) if extension.lower() in ("jsonl", "json", "txt") else None
    return publishable(segment)


def _is_public(url: str) -> bool:
    found = re.fullmatch(_PLAIN_URL, url) if len(url) <= _MAX_URL_LENGTH else None
    return found is not None and found[1].lower() not in _PRIVATE_DOMAINS
