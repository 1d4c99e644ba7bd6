"""Tells a model's own name from the address at which a cloud account reaches it."""

import re

_MAKERS = {
    "anthropic": ("claude",),
    "openai": ("gpt", "chatgpt", "codex", "o1", "o3", "o4"),
    "google": ("gemini", "gemma"),
    "alibaba": ("qwen",),
    "deepseek": ("deepseek",),
    "xai": ("grok",),
}
# In a path such as `projects/P/locations/L/publishers/M/models/NAME`, or in an ARN, these kinds
# of resource are named after a model. Others, such as an endpoint, are named by their owner.
_MODEL_RESOURCES = ("models", "foundation-model", "inference-profile")
_ADDRESS = (
    r"(?i)(^|/)arn:|://|(^|/)(projects|accounts|subscriptions|endpoints|deployments|tunedModels)/"
)
_ACCOUNT_DIGITS = 12  # as AWS and Google Cloud have them
_ACCOUNT_NUMBER = rf"(?<![0-9a-f])\d{{{_ACCOUNT_DIGITS}}}(?![0-9a-f])"


def maker(name: str) -> str | None:
    return next((m for m, starts in _MAKERS.items() if name.lower().startswith(starts)), None)


def _is_plain(logged: str) -> bool:
    """Recognise the usual names, which spares a commit compiling the patterns below."""
    route, _, name = logged.rpartition("/")
    has_few_digits = sum(map(str.isdigit, name)) < _ACCOUNT_DIGITS
    return route in ("", *_MAKERS) and has_few_digits and ":" not in name and "%" not in name


def own_name(logged: str) -> str | None:
    """Return `provider/model` or `model`. None if a name is only that of a private resource."""
    if _is_plain(logged):
        return logged or None
    name = re.sub("(?i)%3a", ":", re.sub("(?i)%2f", "/", logged))
    # OpenAI calls a tuned model `ft:BASE:ORGANISATION:SUFFIX:ID`.
    name = re.sub(r"(^|/)ft:([^:]*):.*", r"\1\2", name)
    if re.search(_ADDRESS, name):
        route, _, name = name.partition("?")[0].rpartition("/")
        resource = re.split("[:/]", route)[-1]
        # Fireworks lists both public models and each customer's under `accounts/NAME/models`.
        is_customers = re.search(r"(accounts|locations)/(?!fireworks/)[^/]+/models$", route)
        if not maker(name) and (resource not in _MODEL_RESOURCES or is_customers):
            return None
        name = f"{maker(name)}/{name}" if maker(name) else name
    return None if re.search(_ACCOUNT_NUMBER, name) else name or None
