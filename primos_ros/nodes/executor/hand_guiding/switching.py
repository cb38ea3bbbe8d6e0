"""The switches between an arm's trajectory controller and its teaching controller."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import replace

from primos_ros.errors import NotReady
from primos_ros.nodes.executor.hand_guiding.freedrive import Freedrive
from primos_ros.nodes.executor.hand_guiding.holders import Holders
from primos_ros.nodes.executor.hand_guiding.managers import Manager
from primos_ros.nodes.executor.hand_guiding.setup import Controller, GuidedArm
from primos_ros.nodes.executor.hardware import Hardware

OVERWRITE_SECONDS = 0.3  # a holder confirms nothing, so it is sent the pose for many cycles


class Switching:
    """Knows which controllers are active, and changes that. Every refusal is NotReady."""

    def __init__(self, hardware: Hardware, manager: Manager, arms: Sequence[GuidedArm]) -> None:
        self._hardware, self._manager, self._arms = hardware, manager, arms
        held = [arm.holder for arm in arms if not arm.driver_resets_command]
        self.holders, self.freedrive = Holders(hardware, held), Freedrive(hardware)
        self._loaded: dict[str, Controller] = {}
        self._switches = 0

    @property
    def free_arms(self) -> list[GuidedArm]:
        """As of the last look or switch."""
        return [arm for arm in self._arms if arm.is_free(self._loaded)]

    def is_stiff(self, arm: GuidedArm) -> bool:
        """Whether its trajectory controller, and no other, commands it."""
        return self._active(arm.controllers) == {arm.controller}

    async def look(self) -> None:
        """Ask the manager: a lab, or an executor before this one, may have switched."""
        switches = self._switches
        loaded = await self._manager.loaded([n for arm in self._arms for n in arm.controllers])
        if switches == self._switches:  # or the answer is out of date
            self._learn(loaded)

    async def prepare(self, arms: Sequence[GuidedArm]) -> list[GuidedArm]:
        """Check that these arms may be freed, and return those that are not free already."""
        for arm in arms:
            arm.require_safe(self._loaded)
            await self._manager.require_no_jump(arm)
            await self.freedrive.connect(arm.teaching, self._loaded[arm.teaching])
        await self.holders.require_listening(self._holders_for(arms))
        return [
            arm
            for arm in arms
            if not self._active([arm.teaching]) or self.freedrive.lapsed(arm.teaching)
        ]

    async def free(self, arms: Sequence[GuidedArm]) -> None:
        """Switch these prepared arms to their teaching controllers."""
        held = [arm for arm in arms if arm.needs_holder(self._loaded)]
        for arm in held:
            self.holders.assume(arm.holder, self._hardware.states.pose(arm.joints))
        # Drivers refuse two kinds of command in one switch.
        await self._switch(self._holders_for(held), [arm.controller for arm in held])
        try:
            await self._switch([arm.teaching for arm in arms], [arm.controller for arm in arms])
        except NotReady as error:
            with suppress(NotReady):
                await self.look()
                await self.stiffen(arms)
            if held:
                cause = f"its teaching controller did not start beside a holder ({error})"
                raise held[0].could_twitch(cause) from error
            raise
        for arm in arms:
            self.freedrive.engage(arm.teaching)

    async def prepare_return(self, arms: Sequence[GuidedArm]) -> None:
        """Check that these free arms can be made stiff without a jump, and see to that."""
        for arm in arms:
            if arm.needs_holder(self._loaded) and not self._active([arm.holder]):
                raise arm.could_twitch(
                    "it was freed without its holder. End hand-guiding the way it was begun"
                )
            await self._manager.require_no_jump(arm)
        if holders := self._holders_for(arms):
            await self.holders.require_listening(holders)
            overwrite = self.holders.overwrite
            await self._hardware.waits.until(lambda: overwrite(holders), OVERWRITE_SECONDS)

    async def stiffen(self, arms: Sequence[GuidedArm]) -> None:
        """Switch these arms to their trajectory controllers at once, where they are."""
        with suppress(NotReady):  # without joint states, the holders' last pose is the best
            self.holders.overwrite(self._holders_for(arms))
        guiding = [name for arm in arms for name in (arm.teaching, arm.holder)]
        await self._switch([arm.controller for arm in arms], guiding)

    def _holders_for(self, arms: Sequence[GuidedArm]) -> list[str]:
        return [arm.holder for arm in arms if arm.needs_holder(self._loaded)]

    def _active(self, names: Collection[str]) -> set[str]:
        return {n for n in names if n in self._loaded and self._loaded[n].state == "active"}

    def _learn(self, loaded: dict[str, Controller]) -> None:
        self._loaded = loaded
        self.holders.update(loaded)
        for arm in self._arms:
            if not self._active([arm.teaching]):
                self.freedrive.release(arm.teaching)

    async def _switch(self, on: Collection[str], off: Collection[str]) -> None:
        """Controllers that are in place already are left alone."""
        on, off = set(on) - self._active(on), self._active(off)
        if not (on or off):
            return
        try:
            await self._manager.switch(on, off)
        finally:
            self._switches += 1
        states = dict.fromkeys(on, "active") | dict.fromkeys(off, "inactive")
        self._learn(
            {n: replace(each, state=states.get(n, each.state)) for n, each in self._loaded.items()}
        )
