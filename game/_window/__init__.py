"""The game on screen: menu, HUD, controls and sound, built on the public interface."""
