"""Writes frames, which are [height, width, 3] bytes, as a PNG, a GIF or an MP4."""

from __future__ import annotations

import tempfile
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from ..support.extras import require
from ..support.files import replacing

# GIF counts delays in hundredths of a second, so only rates that divide 100 play at the right speed.
GIF_RATES = (1, 2, 4, 5, 10, 20, 25, 50)
_PALETTE_FRAMES = 12  # spread through a GIF, from which its one palette is chosen
_GIF_TOLERANCE = 7  # levels of 255: a pixel that changed by less keeps its colour, which halves the file


def write_png(path: Path, frame: np.ndarray) -> None:
    from PIL import Image

    with replacing(path) as scratch:
        Image.fromarray(frame).save(scratch, "PNG", optimize=True)


def write_gif(path: Path, frames: Iterable[np.ndarray], rate: int) -> None:
    from PIL import Image

    # The palette depends on all the frames, so they wait on disk rather than in memory.
    with tempfile.TemporaryFile() as spool, replacing(path) as scratch:
        starts = []
        for frame in frames:
            starts.append(spool.tell())
            np.save(spool, frame)

        def stored(start: int) -> np.ndarray:
            spool.seek(start)
            return np.load(spool)

        samples = [stored(start)[::2, ::2] for start in starts[:: max(1, len(starts) // _PALETTE_FRAMES)]]
        palette = Image.fromarray(np.concatenate(samples)).quantize(255, Image.Quantize.MAXCOVERAGE, kmeans=2)
        shown = stored(starts[0])

        def indexed(start: int) -> Image.Image:
            frame = stored(start)
            changed = np.abs(frame.astype(np.int16) - shown).max(axis=2) >= _GIF_TOLERANCE
            shown[changed] = frame[changed]
            return Image.fromarray(shown).quantize(palette=palette, dither=Image.Dither.NONE)

        rest = map(indexed, starts[1:])
        indexed(starts[0]).save(
            scratch, "GIF", save_all=True, append_images=rest, duration=1000 // rate, loop=0
        )


def write_mp4(path: Path, frames: Iterable[np.ndarray], rate: int, size: tuple[int, int]) -> None:
    """H.264 needs even sides, so an odd one gains a copy of its last row or column."""
    av = require("av", extra="video", purpose="writing MP4")
    padding = (0, size[1] % 2), (0, size[0] % 2), (0, 0)
    with replacing(path) as scratch, scratch.open("w+b") as file, av.open(file, "w", format="mp4") as video:
        stream = video.add_stream("h264", rate=rate, options={"crf": "20", "preset": "fast"})
        stream.width, stream.height, stream.pix_fmt = size[0] + size[0] % 2, size[1] + size[1] % 2, "yuv420p"
        for frame in frames:
            video.mux(
                stream.encode(av.VideoFrame.from_ndarray(np.pad(frame, padding, "edge"), format="rgb24"))
            )
        video.mux(stream.encode())
