"""The exception for invalid user input."""

import difflib
from collections.abc import Iterable


class InputError(ValueError):
    """A file, option or name is invalid. The message is one line: what failed, why, and the fix."""


def make_unknown_name_error(category: str, name: str, valid_names: Iterable[str]) -> InputError:
    """Return the error for a `name` that is not in `valid_names`, suggesting the closest matches."""
    choices = sorted(valid_names)
    matches = difflib.get_close_matches(name, choices)
    hint = f"Did you mean {' or '.join(matches)}?" if matches else f"Choose from {', '.join(choices)}."
    return InputError(f"Unknown {category} {name!r}. {hint}")
