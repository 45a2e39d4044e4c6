"""Knocks, booms and chimes, made from decaying tones and noise. With no audio device, all is silent."""

from __future__ import annotations

import math
import os
from collections.abc import Generator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import pygame

_RATE = 44100  # samples a second
_VOICES = 24
_PITCHES = (70, 100, 140, 200, 280, 400, 560, 800)  # Hz, of knocks from the heaviest to the lightest
_BAR_MODES = ((1.0, 1.0), (2.76, 0.5), (5.4, 0.22), (8.93, 0.1))  # of a free bar: frequency ratio, loudness
_TUNES = {  # semitones from the A above middle C
    "move": (7,),
    "start": (3, 10),
    "pickup": (15, 22),
    "checkpoint": (10, 15, 19),
    "setback": (-2, -7),
    "won": (3, 7, 10, 15, 19),
    "lost": (1, -2, -6, -9),
}
_BOOMS = {"shot": 9.0, "blast": 4.0}  # 1/s at which each dies away


def knock(pitch: float) -> np.ndarray:
    """A struck block: a few modes that die away, the higher ones sooner, after a click."""
    time = np.arange(int(0.3 * _RATE)) / _RATE
    decay = 14 + pitch / 14
    wave = 0.25 * np.random.default_rng(0).uniform(-1, 1, len(time)) * np.exp(-400 * time)
    for ratio, loudness in _BAR_MODES:
        wave += loudness * np.sin(2 * np.pi * pitch * ratio * time) * np.exp(-decay * math.sqrt(ratio) * time)
    return wave / np.abs(wave).max()


def boom(decay: float) -> np.ndarray:
    """Noise with its high notes taken out, over a falling thump."""
    time = np.arange(int(5 / decay * _RATE)) / _RATE
    rumble = np.convolve(np.random.default_rng(0).uniform(-1, 1, len(time)), np.hanning(160), "same")
    wave = (rumble / np.abs(rumble).max() + 0.7 * np.sin(60 * -np.expm1(-9 * time))) * np.exp(-decay * time)
    return wave / np.abs(wave).max()


def chime(notes: Sequence[int]) -> np.ndarray:
    gap, time = int(0.085 * _RATE), np.arange(int(0.6 * _RATE)) / _RATE
    wave = np.zeros(gap * len(notes) + len(time))
    envelope = np.minimum(time * 400, 1) * np.exp(-(9 if len(notes) > 1 else 45) * time)
    for index, note in enumerate(notes):
        phase = 2 * np.pi * 440 * 2 ** (note / 12) * time
        wave[index * gap :][: len(time)] += envelope * (np.sin(phase) + 0.2 * np.sin(2 * phase))
    return wave / np.abs(wave).max()


@contextmanager
def _hushed() -> Generator[None]:
    """With no sound card, ALSA writes a screenful of complaints straight to the standard error."""
    kept, nowhere = os.dup(2), os.open(os.devnull, os.O_WRONLY)
    os.dup2(nowhere, 2)
    try:
        yield
    finally:
        os.dup2(kept, 2)
        os.close(kept)
        os.close(nowhere)


class Speaker:
    def __init__(self, *, muted: bool) -> None:
        self.muted = muted
        self.replaced: dict[str, Any] = {}
        """Files, or None for silence, in place of built-in sounds."""
        self._sounds: dict[str | int | Path, Any] = {}
        self._ready: bool | None = None

    def play(self, tune: str) -> None:
        self._play(tune, 0.6 if tune in _BOOMS else 0.25, 0.0)

    def play_file(self, file: str | os.PathLike[str] | None) -> None:
        if file is not None:
            self._play(Path(file), 1.0, 0.0)

    def hit(self, mass: float, loudness: float, side: float) -> None:
        """`mass` in kg sets the pitch; `loudness` is from 0 to 1, and `side` from -1 (left) to 1."""
        step = round(5 - 1.3 * math.log10(max(mass, 1e-3)))
        self._play(_PITCHES[min(max(step, 0), len(_PITCHES) - 1)], 0.6 * loudness, side)

    def close(self) -> None:
        if self._ready:
            pygame.mixer.quit()

    def _play(self, name: str | int | Path, volume: float, side: float) -> None:
        if (key := "impact" if isinstance(name, int) else name) in self.replaced:
            if self.replaced[str(key)] is None:
                return
            name = Path(self.replaced[str(key)])
        if self.muted or not self._start():
            return
        if isinstance(name, Path):
            try:
                self._sounds[name] = self._sounds.get(name) or pygame.mixer.Sound(name)
            except (pygame.error, OSError) as error:
                raise OSError(f"cannot play the sound {name}: {error}") from None
        elif name not in self._sounds:
            if isinstance(name, int):
                wave = knock(name)
            else:
                wave = boom(_BOOMS[name]) if name in _BOOMS else chime(_TUNES[name])
            self._sounds[name] = pygame.mixer.Sound(buffer=np.repeat((wave * 32000).astype(np.int16), 2))
        if channel := self._sounds[name].play():
            channel.set_volume(volume * min(1, 1 - 0.7 * side), volume * min(1, 1 + 0.7 * side))

    def _start(self) -> bool:
        if self._ready is None:
            try:
                with _hushed():
                    pygame.mixer.init(_RATE, -16, 2, 512, allowedchanges=0)
                pygame.mixer.set_num_channels(_VOICES)
                self._ready = True
            except (pygame.error, NotImplementedError, OSError):
                self._ready = False
        return self._ready
