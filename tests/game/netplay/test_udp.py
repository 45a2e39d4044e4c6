import socket
import threading
import time

import pytest

from polhode.game import Controls
from polhode.game.cli import main
from polhode.game.netplay import Online, SessionError


def test_a_match_over_sockets(new_app):
    guest_app, joined = new_app(), []
    with Online(new_app(), host="127.0.0.1:0") as host:
        address = f"127.0.0.1:{host.port}"
        joining = threading.Thread(
            target=lambda: joined.append(Online(guest_app, join=address, code=host.code))
        )
        joining.start()
        while joining.is_alive():
            host.advance(0.01)
            time.sleep(0.01)
        assert host.code in host.status or not host.status
        with joined[0] as guest:
            Controls.of(guest_app).set("move_x", 1, player=guest.local_players[0])
            for _ in range(60):
                host.advance(1 / 60), guest.advance(1 / 60), time.sleep(0.001)
            tick = min(host.session.confirmed_tick, guest.session.confirmed_tick)
            assert tick > 30 and host.session.snapshot(tick).hash == guest.session.snapshot(tick).hash
        time.sleep(0.01)
        host.advance(1 / 60)
        assert list(host.session.notes) == ["player 2 joined", "player 2 left"]


def test_a_silent_host_and_a_taken_port_are_told(new_app):
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as silent:
        silent.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{silent.getsockname()[1]}"
        with pytest.raises(SessionError, match="does not answer"):
            Online(new_app(), join=address, code="a", timeout=0.1)
        with pytest.raises(OSError, match="cannot host on port"):
            Online(new_app(), host=address)


@pytest.mark.parametrize(
    ("words", "told"),
    [
        (["marble", "--join", "127.0.0.1", "--code", "a"], "join ADDRESS:PORT"),
        (["marble", "--join", "127.0.0.1:1"], "takes the match's code"),
        (["marble", "--host", "99999"], "host on a PORT"),
        (["marble", "--spectate"], "either host a match or join one"),
        (["--host", "127.0.0.1:0"], "needs a level"),
    ],
)
def test_a_bad_request_is_refused_before_any_socket_opens(words, told, capsys):
    assert main(["play", *words]) == 2 and told in capsys.readouterr().err
