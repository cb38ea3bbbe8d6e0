"""Which arrays of a file hold joint positions: what is unambiguous, or what the user says."""

import re
from collections.abc import Sequence

from primos_ros.demos.channels import is_gripper
from primos_ros.demos.loading.options import option
from primos_ros.demos.loading.readers.arrays.tree import (
    Tree,
    find,
    is_text,
    is_vector,
    leaf,
    listing,
    whole,
)
from primos_ros.demos.loading.readers.column_names import label_of
from primos_ros.demos.names import stem
from primos_ros.errors import InvalidInput, NotFound

_JOINTS = r"joints?|jnt|q|qs|qpos|thetas?"
_POSITIONS = r"(.+ )?angles?|positions?|pos|observation state"
_ANYTHING = r"|data|values|arr( \d+)?|traj|trajector(y|ies)|demos|points|waypoints|block \d+ values"


def asked_for(tree: Tree, patterns: Sequence[str]) -> list[list[str]]:
    """For each demonstration, the arrays that stand side by side in it.

    Raises:
        InvalidInput: A pattern fits nothing, or the patterns fit different numbers of arrays.
    """
    matches = [
        [k for k in find(tree, p) if tree[k].size > 1 and not is_text(tree[k])] for p in patterns
    ]
    if [] in matches:
        missing = patterns[matches.index([])]
        raise NotFound(f"There is no array named {missing!r}. Its arrays: {listing(tree)}.")
    if all(is_vector(tree[key]) for keys in matches for key in keys):
        return [[key for keys in matches for key in keys]]
    if len(set(map(len, matches))) > 1:
        raise InvalidInput(f"The patterns of {option('arrays')} must fit equally many arrays.")
    return list(map(list, zip(*matches, strict=True)))


def evident(tree: Tree, *, any_name: bool) -> list[list[str]]:
    """As `asked_for`, by the arrays' names; nothing if none is (samples, joints).

    Args:
        tree: The arrays of one take, or of a file whose takes are not numbered.
        any_name: An array counts unless its name is that of another quantity.

    Raises:
        InvalidInput: Several could be meant.
    """
    keys = [key for key in tree if _may_hold_joints(tree, key) and not is_gripper(leaf(key).name)]
    keys = [key for key in keys if not whole(key).is_commanded] or keys
    joints = [key for key in keys if is_called_joints(key)]
    positions = [key for key in keys if _is_called_positions(tree, key)]
    if not (joints or positions) and sum(is_vector(tree[k]) and leaf(k).is_joint for k in tree) > 1:
        return []
    vague = [key for key in keys if any_name or re.fullmatch(_ANYTHING, whole(key).words)]
    keys = joints or positions or [key for key in vague if leaf(key).is_position] or vague
    if len(keys) > 1 and not _are_takes(tree, keys):
        raise InvalidInput(
            f"It is not clear which arrays hold the joints. Choose among "
            f"{listing({key: tree[key] for key in keys})} with {option('arrays')}."
        )
    return [[key, *_gripper_beside(tree, key)] if len(keys) == 1 else [key] for key in keys]


def _may_hold_joints(tree: Tree, key: str) -> bool:
    shape = tree[key].shape
    if len(shape) not in (2, 3) or shape[-2] < 2 or is_text(tree[key]):
        return False
    if shape[-1] == 1 and not re.fullmatch(f"|q|{_POSITIONS}", leaf(key).words):
        return False  # one column of a table
    return not (leaf(key).is_time or whole(key).is_other_quantity or whole(key).has("limits?|id"))


def is_called_joints(key: str) -> bool:
    """Such as `qpos`, `robot0_joint_pos` or `joint_states/position`."""
    return (
        re.fullmatch(rf"(.+ )?({_JOINTS})( (data|traj\w*|points|log))*", whole(key).core)
        is not None
    )


def _is_called_positions(tree: Tree, key: str) -> bool:
    """A bare `position` of three columns is a place in the room, unless joints are named."""
    named = any(leaf(other).has("names?|joints") for other in tree if is_text(tree[other]))
    place = tree[key].shape[-1] == 3 and leaf(key).words in ("position", "pos") and not named
    return re.fullmatch(_POSITIONS, leaf(key).words) is not None and not place


def _are_takes(tree: Tree, keys: list[str]) -> bool:
    """Arrays of one width are takes if their lengths differ, or their names only in a number."""
    if len({tree[key].shape[-1] for key in keys}) > 1:
        return False
    numbered = len({re.sub(r"_[a-z]$", "_*", stem(key)) for key in keys}) == 1
    arms = any(label_of(key).has("robot|arm") for key in keys)
    same_leaf = len({leaf(key).words for key in keys}) == 1 or not any("/" in key for key in keys)
    return (numbered and not arms) or (same_leaf and len({tree[k].shape for k in keys}) > 2)


def _gripper_beside(tree: Tree, key: str) -> list[str]:
    group = key.rpartition("/")[0]
    found = [
        other
        for other, array in tree.items()
        if other.rpartition("/")[0] == group
        and is_gripper((label := leaf(other)).name)
        and not (label.is_other or label.is_commanded or is_text(array))
        and len(array.shape) <= len(tree[key].shape) == 2
        and array.shape[:1] == tree[key].shape[:1]
        and array.size <= 2 * array.shape[0]
    ]
    return found if len(found) == 1 else []
