"""The keys of a level's `training` section."""

from __future__ import annotations

from .validators import VECTOR, Either, Flag, Key, Many, Number, Record, Text

_SIGNAL = {
    "of": Key(
        Text(), "Such as `pole.joint.speed` or `torso.velocity.x`. A `*` matches many names.", required=True
    ),
    "from": Key(Text(), "An entity whose position is subtracted from it."),
    "in": Key(Text(), "An entity in whose axes it is given."),
}
_COUNT = Number(whole=True, at_least=1)

OBSERVATION = Record(
    {
        **_SIGNAL,
        "of": _SIGNAL["of"]._replace(required=False),
        "rays": Key(
            Many(VECTOR), "In place of `of`: directions in the axes of the entity that `from` names."
        ),
        "max_distance": Key(Number(above=0), "Of the rays, in m. Each reads its distance ÷ this.", 100),
        "scale": Key(Number(), "Multiplies it.", 1),
    }
)
ACTION = Record(
    {
        "set": Key(Text(), "A field to write, such as `*_knee.joint.effort`."),
        "input": Key(Text(), "In place of `set`: one of the player's actions."),
        "scale": Key(Number(), "What an action of 1 gives.", 1),
        "button": Key(Flag(), "The input is 1 above 0, and otherwise 0.", False),
    }
)
REWARD = Record(
    {
        **_SIGNAL,
        "weight": Key(Number(), "Multiplies the sum of its numbers.", 1),
        "square": Key(Flag(), "Sum their squares.", False),
        "change": Key(Flag(), "Take the sum's change over the step.", False),
    }
)
END = Record(
    {**_SIGNAL, "above": Key(Number(), "Any number above this ends it."), "below": Key(Number(), "Or below.")}
)
VARY = Record(
    {
        "set": Key(Text(), "A field that a reset changes at random.", required=True),
        "by": Key(Number(at_least=0), "Up to so much either way.", required=True),
    }
)
_TASK = {
    "observe": Key(Many(Either(OBSERVATION, Text())), "What an agent sees."),
    "act": Key(Many(ACTION), "What its numbers, from −1 to 1, do."),
    "reward": Key(Many(REWARD), "Terms of each step's reward."),
    "step_reward": Key(Number(), "Added in each step.", 0),
    "action_cost": Key(Number(), "Times the sum of the squared actions, it is taken off.", 0),
    "won": Key(Number(), "Added when the game is won.", 0),
    "lost": Key(Number(), "Added when the game is lost, or `end` ends it.", 0),
    "end": Key(Many(END), "Besides the game's own outcome."),
}
TRAINING = Record(
    {
        **_TASK,
        "players": Key(Many(Record(_TASK)), "For each player, keys that replace those above."),
        "vary": Key(Many(VARY), "How episodes differ, besides by `settings.seed`."),
        "ticks_per_step": Key(_COUNT, "For which an action is held.", 1),
        "max_steps": Key(_COUNT, "After which an episode is cut short.", 1000),
    },
    doc="Makes the level an environment for agents. Other commands ignore it.",
)
