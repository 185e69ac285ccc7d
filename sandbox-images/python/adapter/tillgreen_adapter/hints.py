"""Names for annotations alone. Importing `typing` would add a tenth to the start of every container."""

__all__ = ["TYPE_CHECKING", "Any", "NoReturn"]

TYPE_CHECKING = False

if TYPE_CHECKING:
    from typing import Any, NoReturn
else:
    Any = NoReturn = object
