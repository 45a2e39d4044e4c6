"""Prints the speed and accuracy of Polhode and its peers side by side, installing the peers on first need.

The exit status is 1 if Polhode failed a case, or a scene's soundness check.
"""

from __future__ import annotations

import argparse
import sys

from harness.accuracy import accuracy_table, measure_errors, passes
from harness.cases import CASES
from harness.page import PAGE, machine, table, write_section
from harness.peers import PEERS, TITLES
from harness.scenes import SCENES
from harness.speed import draw_chart, speed_table, time_scenes


def read_options() -> argparse.Namespace:
    names = f"Scenes: {', '.join(SCENES)}. Cases: {', '.join(CASES)}."
    parser = argparse.ArgumentParser(description=__doc__, epilog=names)
    parser.add_argument("names", nargs="*", help="scenes and cases, or `speed` or `accuracy`; by default all")
    parser.add_argument("--engines", nargs="+", choices=TITLES, default=list(TITLES))
    parser.add_argument("--threads", nargs="+", type=int, choices=range(1, 65), default=[1, 2], metavar="N")
    parser.add_argument("--rounds", type=int, choices=range(1, 100), default=3, metavar="N")
    parser.add_argument("--write", action="store_true", help="put the tables and the chart in the docs")
    options = parser.parse_args()
    if unknown := [name for name in options.names if name not in (*SCENES, *CASES, "speed", "accuracy")]:
        parser.error(f"there is no {unknown[0]!r}. {names}")
    if options.write and (set(options.names) - {"speed", "accuracy"} or set(options.engines) != set(TITLES)):
        parser.error("--write needs whole tables: every engine, and no single scene or case")
    return options


def main() -> int:
    options, failed = read_options(), False
    names = options.names or ["speed", "accuracy"]
    if cases := [name for name in CASES if name in names or "accuracy" in names]:
        errors = measure_errors(cases, options.engines)
        failed |= not all(passes(*item) for item in errors.get("polhode", {}).items())
        print(accuracy_table(errors), end="\n\n", flush=True)
        if options.write:
            write_section("accuracy", accuracy_table(errors))
    if scenes := [name for name in SCENES if name in names or "speed" in names]:
        results = {n: time_scenes(scenes, options.engines, n, options.rounds) for n in options.threads}
        rows = [row for timings in results.values() for row in timings.values()]
        failed |= not all(row["polhode"].sound for row in rows if "polhode" in row)
        versions = ", ".join(peer.package.replace("==", " ") for peer in PEERS.values())
        tables = [speed_table(timings, threads) for threads, timings in results.items()]
        print(text := "\n\n".join([*tables, f"{machine()} Peers: {versions}."]))
        if options.write:
            write_section("speed", text)
            loads = [[name, str(scene.__doc__)] for name, scene in SCENES.items()]
            write_section("scenes", table(["Scene", "Load"], loads, words=2))
            draw_chart(results, PAGE.parent / "media" / "speed.png")
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
