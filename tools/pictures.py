"""Makes the README's pictures from the bundled replays: python tools/pictures.py"""

from __future__ import annotations

import tempfile
from pathlib import Path

from PIL import Image

from polhode.game.cli import main
from polhode.levels import bundled_levels

MEDIA = Path(__file__).resolve().parent.parent / "docs" / "media"
MOMENTS = {
    "marble": 3.9,
    "lander": 9,
    "siege": 5.2,
    "tumble": 2.5,
    "playground": 4.2,
    "rally": 25,
}  # s into each replay
WIDTH, HEIGHT, GAP = 480, 300, 6
COLUMNS = 3


def render(name: str, output: Path, options: str) -> None:
    replay = bundled_levels()[name].with_suffix(".replay")
    if main(["render", str(replay), "-o", str(output), *options.split()]):
        raise SystemExit(1)


if __name__ == "__main__":
    render("siege", MEDIA / "play.gif", "--start 2 --seconds 7 --size 640x360 --hud")
    strip = Image.new("RGB", (COLUMNS * (WIDTH + GAP) - GAP, 2 * HEIGHT + GAP), "white")
    with tempfile.TemporaryDirectory() as folder:
        for place, (name, seconds) in enumerate(MOMENTS.items()):
            render(
                name,
                still := Path(folder, "still.png"),
                f"--seconds {seconds} --size {2 * WIDTH}x{2 * HEIGHT}",
            )
            with Image.open(still) as picture:
                strip.paste(
                    picture.reduce(2), (place % COLUMNS * (WIDTH + GAP), place // COLUMNS * (HEIGHT + GAP))
                )
    strip.save(MEDIA / "levels.png", optimize=True)
