"""Makes the ids of calls unique, since the index takes two calls with one id to be the same."""

import re

# The large providers' ids hold a long random run. In Bedrock's, dashes may break it up.
_RUN_LENGTH = 12
_RANDOM = rf"[A-Za-z0-9]{{{_RUN_LENGTH}}}|^tooluse_.{{22}}"


def is_unique(logged_id: str) -> bool:
    """Some model servers number their calls from 0 in every response, as in `call_0`."""
    end = logged_id[-_RUN_LENGTH:]  # the run is usually here, which is quicker to check
    if len(end) == _RUN_LENGTH and end.isalnum():
        return True
    return re.search(_RANDOM, logged_id) is not None


def unique_id(logged_id: str, suffix: object) -> str:
    """Add a suffix to an id that needs one. `model.logged_id` takes it off again.

    The suffix must be the same wherever the call is met: in a fork's copy, or in a later run.
    """
    return logged_id if is_unique(logged_id) else f"{logged_id}@{suffix}"
