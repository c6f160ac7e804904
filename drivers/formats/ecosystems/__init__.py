"""What is known about the devices and gateways that people own. The parsers hold none of it.

Patterns are regular expressions that must match in full. Decoders remember each answer.
"""

import re


def any_of(patterns: str) -> re.Pattern[str]:
    """One pattern from several that white space separates. Case does not matter."""
    return re.compile("|".join(patterns.split()), re.IGNORECASE | re.DOTALL)
