"""Rollback netplay: sessions that hold no sockets, and `Online`, which carries one over UDP.

It may import from `support`, `input`, `gameplay` and `replay`.
"""

from .guest import GuestSession
from .host import HostSession
from .session import Session, SessionError
from .udp import Online

__all__ = ["GuestSession", "HostSession", "Online", "Session", "SessionError"]
