"""Runs seeded random rooms with bounds checks on, and reports the first fault of each.

A fault is a crash, a NaN, a body out of its room, energy from nowhere, a rewind that ends otherwise, or
growth in memory. Each room's ideal twin, with no contacts or losses, must neither gain nor lose energy. The
exit status is 1 if there was any fault.
"""

from __future__ import annotations

import argparse
import faulthandler
import gc
import os
import sys
from pathlib import Path

import psutil
from harness.level_data import as_text
from harness.rooms import crowded_room, ideal_room, random_room
from harness.watch import Watch

_SETTLED_AFTER = 10  # rooms, by when every kernel and library has been loaded
_IDEAL_SECONDS = 3
_MOST_GROWTH = 50e6  # bytes of the process, from then on


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--count", type=int, default=200, help="how many rooms")
    parser.add_argument("--seconds", type=float, default=60, help="simulated in each")
    parser.add_argument("--no-joints", action="store_true", help="the same rooms without their joints")
    parser.add_argument(
        "--harsh", action="store_true", help="start overlapped and edit in play, for blow-ups"
    )
    parser.add_argument("--save", type=Path, metavar="FOLDER", help="write each faulty room there as a level")
    options = parser.parse_args()
    os.environ.setdefault("NUMBA_BOUNDSCHECK", "1")  # Numba is not imported until the first tick
    faulthandler.enable()

    faults, sizes = 0, []
    for seed in range(options.first, options.first + options.count):
        print(f"seed {seed}: ", end="", flush=True)
        room = random_room(seed, joints=not options.no_joints)
        if options.harsh:
            fault = Watch(room := crowded_room(room)).meddle(options.seconds, seed)
        else:
            fault = Watch(room).soak(options.seconds) or Watch(ideal_room(room)).conserve(_IDEAL_SECONDS)
        print(fault or "sound", flush=True)
        faults += fault is not None
        if fault and options.save:
            options.save.mkdir(parents=True, exist_ok=True)
            (options.save / f"room_{seed}.yaml").write_text(as_text(room.level))
        gc.collect()
        sizes.append(psutil.Process().memory_info().rss)
    growth = sizes[-1] - sizes[_SETTLED_AFTER] if len(sizes) > _SETTLED_AFTER else 0
    print(f"{faults} of {options.count} rooms had a fault; the process grew by {growth / 1e6:.0f} MB")
    return int(faults > 0 or growth > _MOST_GROWTH)


if __name__ == "__main__":
    sys.exit(main())
