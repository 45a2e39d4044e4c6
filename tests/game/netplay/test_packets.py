import random

import pytest

from polhode.game.netplay import packets
from polhode.game.netplay.packets import Inputs, PacketError, Status


def random_ticks(chance, count):
    names, actions, ticks = [f"{k:é>16}"[-chance.randint(2, 16) :] for k in range(60)], {}, []
    for _ in range(count):
        if chance.random() < 0.3:
            actions = {
                name: chance.uniform(-9, 9) for name in chance.sample(names, chance.choice([0, 1, 3, 24]))
            }
        ticks.append(actions)
    return ticks


@pytest.mark.parametrize("seed", range(3))
def test_inputs_pass_whole_in_packets_of_bounded_size(seed):
    ticks, read = random_ticks(random.Random(seed), 600), []
    for section in packets.write_inputs(2, 7, ticks):
        body = packets.write_message(1, Status(), section)
        assert len(packets.seal(b"key", packets.FROM_GUEST, body)) <= packets.MAX_PACKET
        (inputs,) = packets.read_message(body).sections
        assert (inputs.player, inputs.first) == (2, 7 + len(read))
        read += inputs.ticks
    assert read == ticks


def mutated(chance, body):
    data = bytearray(body)
    for _ in range(chance.choice([1, 1, 2, 8])):
        at = chance.randrange(len(data) or 1)
        data[at : at + chance.choice([0, 1, 1, 1, 4, 99])] = chance.choice(
            [chance.randbytes(1), b"\xff" * 4, b""]
        )
    return bytes(data)


def test_the_reader_gives_sound_data_or_refuses():
    chance, accepted = random.Random(0), 0
    sections = [
        next(packets.write_inputs(1, 0, [{"jump": 1.0}, {}, {"move_x": -0.5, "jump": 1.0}])),
        packets.write_checksums(3, [1, 2]),
        packets.write_chunk(packets.Chunk(1, 5, 0, b"hello")),
        packets.write_disconnect("bye"),
    ]
    for _ in range(10_000):
        body = packets.write_message(1, Status(players=2), b"".join(chance.sample(sections, 2)))
        try:
            message = packets.read_message(mutated(chance, body))
        except PacketError:
            continue
        accepted += 1
        for section in message.sections:
            for actions in section.ticks if isinstance(section, Inputs) else ():
                assert all(name.isprintable() and abs(value) <= 2**53 for name, value in actions.items())
            assert getattr(section, "reason", "").replace("\n", "").isprintable()
    assert 1000 < accepted < 9000


def test_damaged_stale_and_strangers_packets_are_dropped(network):
    net, chance = network(trip=0, loss=0), random.Random(0)
    net.join("guest")
    net.run(60)
    sessions = {name: peer.session for name, peer in net.peers.items()}
    for packet, source, target in net.log[4:-4]:  # the last are still on their way
        session = sessions[target]
        before = session.dropped_packets
        session.receive(packet, source)
        session.receive(packet, "stranger")
        session.receive(mutated(chance, packet) + b"!", source)
        session.receive(packet[:1] + chance.randbytes(chance.choice([0, 20, 2000])), source)
        sessions[source].receive(packet, target)
        assert session.dropped_packets == before + 4 and not session.outgoing()
    net.run(20)
    assert net.agree("guest") >= 60


def as_guest(peer, *sections):
    """What a changed program could send, with its own connection's key."""
    link = peer.session._link
    status = Status(peer.app.world.tick, ready=True, transfer=2)
    return link.write(status, sections)[0][0]


def test_no_guest_can_give_anothers_input(network):
    net = network(trip=0, loss=0)
    guest, watcher = net.join("guest"), net.join("watcher", spectate=True)
    guest.mashing = net.host.mashing = False
    net.run(40)
    tick, host = net.host.app.world.tick, net.host.session
    for peer, player, action in ((guest, 1, "fire"), (watcher, 2, "fire"), (guest, 2, "p3.fire")):
        before = host.dropped_packets
        host.receive(as_guest(peer, *packets.write_inputs(player, tick, [{action: 1.0}] * 30)), peer.name)
        assert host.dropped_packets == before + 1
    net.run(40)
    assert net.agree("guest", "watcher") >= 60 and not any(map(any, net.host.inputs.values()))


def test_a_flood_is_cut_off(network):
    net = network(trip=0, loss=0)
    guest = net.join("guest")
    net.run(30)
    for _ in range(1000):
        net.host.session.receive(as_guest(guest), "guest")
    assert 400 < net.host.session.dropped_packets < 600


@pytest.mark.parametrize(("sender", "target"), [("guest", "host"), ("host", "guest")])
def test_garbage_under_a_good_key_raises_nothing_but_a_session_error(network, sender, target):
    chance = random.Random(1)
    for _ in range(2):
        net = network(trip=0, loss=0)
        guest = net.join("guest")
        net.run(25)
        link = guest.session._link if sender == "guest" else net.host.session._guests["guest"]
        sent = [packet for packet, source, _ in net.log[4:] if source == sender]
        for _ in range(40):
            for _ in range(3):
                link._sent += 1
                body = link._sent.to_bytes(8, "little") + mutated(chance, chance.choice(sent)[9:-16])
                net.peers[target].session.receive(packets.seal(link._key, sent[-1][0], body), sender)
            net.run(1)
        assert net.host.error is None and net.peers[target].session.dropped_packets
