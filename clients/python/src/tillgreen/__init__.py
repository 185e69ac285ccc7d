"""A client for `tillgreen serve`, with reward functions for TRL and verl."""

from .client import AsyncClient, Client
from .replies import CheckResult, CommandResult, ExecResult, Row
from .rewards import reward_function
from .sessions import AsyncSession, Session
from .transport import TillgreenError

__all__ = [
    "AsyncClient",
    "AsyncSession",
    "CheckResult",
    "Client",
    "CommandResult",
    "ExecResult",
    "Row",
    "Session",
    "TillgreenError",
    "reward_function",
]
