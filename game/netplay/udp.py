"""Carries a session's packets over UDP."""

from __future__ import annotations

import secrets
import socket
import time
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, Self
from urllib.parse import urlsplit

from ...ecs import App, Frame
from .guest import GuestSession
from .host import HostSession
from .packets import MAX_PACKET
from .session import Session

_MAX_READS = 1024  # in one frame, so that a flood cannot stop the game from drawing
_JOINING_POLL = 0.01  # s
_CODE_LETTERS, _CODE_GROUPS = "abcdefghjkmnpqrstuvwxyz23456789", 3  # none that look alike; 59 bits


class Online:
    """A match over UDP. Give `host` or `join`; other options are `HostSession`'s or `GuestSession`'s.

    `host` is a port to listen on, at every IPv4 address of this machine, or "ADDRESS:PORT" for just one.
    `join` is the host's "ADDRESS:PORT". Joining waits until it is admitted, or raises `SessionError`.
    """

    def __init__(
        self,
        app: App,
        *,
        host: int | str | None = None,
        join: str | None = None,
        code: str | None = None,
        **options: Any,
    ) -> None:
        check_request(host, join, code)
        self.code = new_code() if code is None else code
        """What guests need in order to be admitted. A host that is given none makes one up."""
        family, address = _resolve(*_split(join if host is None else host, listening=host is not None))
        self._socket = socket.socket(family, socket.SOCK_DGRAM)
        try:
            self._socket.setblocking(False)
            if host is None:
                self._socket.connect(address)  # so that nobody else can send to it
                session: Session = GuestSession(app, self.code, self._socket.getpeername(), **options)
            else:
                self._bind(address)
                session = HostSession(app, self.code, **options)
        except BaseException:
            self._socket.close()
            raise
        self.session = session
        """The session that it carries."""
        self.port: int = self._socket.getsockname()[1]
        """Its own UDP port. Hosting on port 0 takes any that is free."""
        try:
            while isinstance(session, GuestSession) and not session.joined:
                self.advance(_JOINING_POLL)
                time.sleep(_JOINING_POLL)
        except BaseException:
            self.close()
            raise

    def _bind(self, address: Any) -> None:
        try:
            self._socket.bind(address)
        except OSError as error:
            raise OSError(f"cannot host on port {address[1]}: {error.strerror}") from None

    @property
    def local_players(self) -> Sequence[int]:
        """The player at this machine, or none for a spectator."""
        return (self.session.player,) if self.session.player else ()

    @property
    def status(self) -> str:
        """What the match is waiting for, in words for the player. Until it begins, a host's has the code."""
        inviting = isinstance(self.session, HostSession) and self.session.status.startswith(
            "Waiting for players"
        )
        return (
            f"{self.session.status}. Port {self.port}, code {self.code}" if inviting else self.session.status
        )

    def advance(self, seconds: float) -> Frame:
        """Read what has come, advance the session by one frame, and send."""
        for _ in range(_MAX_READS):
            try:
                self.session.receive(*self._socket.recvfrom(MAX_PACKET + 1))
            except BlockingIOError:
                break
            except OSError:  # an earlier packet found no listener; or on Windows, this one is too long
                continue
        try:
            return self.session.advance(seconds)
        finally:
            self._send()

    def _send(self) -> None:
        for packet, address in self.session.outgoing():
            with suppress(OSError):  # as good as lost on the way, which the session allows for
                if isinstance(self.session, GuestSession):
                    self._socket.send(packet)
                else:
                    self._socket.sendto(packet, address)

    def close(self) -> None:
        """Leave the match, and close the socket."""
        with self._socket:
            self.session.close()
            self._send()

    def __enter__(self) -> Self:
        """Closes it when the block ends."""
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def new_code() -> str:
    return "-".join("".join(secrets.choice(_CODE_LETTERS) for _ in range(4)) for _ in range(_CODE_GROUPS))


def check_request(host: int | str | None, join: str | None, code: str | None) -> None:
    if (host is None) == (join is None):
        raise ValueError("either host a match or join one")
    if join is not None and code is None:
        raise ValueError("joining takes the match's code, which its host is shown")
    _split(join if host is None else host, listening=host is not None)


def _split(given: object, *, listening: bool) -> tuple[str, int]:
    text = str(given).strip()
    with suppress(ValueError):
        parts = urlsplit(f"//0.0.0.0:{text}" if listening and text.isdecimal() else f"//{text}")
        if parts.hostname and parts.port is not None and (listening or parts.port) and not parts.path:
            return parts.hostname, parts.port
    wanted = "host on a PORT, as in 7000, or on ADDRESS:PORT" if listening else "join ADDRESS:PORT"
    raise ValueError(f"cannot use {text!r}: {wanted}, as in 192.0.2.7:7000")


def _resolve(name: str, port: int) -> tuple[socket.AddressFamily, Any]:
    """IPv4 if the name has both, since that is what a host listens on by default."""
    try:
        found = socket.getaddrinfo(name, port, type=socket.SOCK_DGRAM)
    except (OSError, UnicodeError):
        raise ValueError(f"cannot find the address of {name!r}") from None
    family, *_, address = min(found, key=lambda each: each[0] != socket.AF_INET)
    return family, address
