"""One state of one file, and the analysis of it."""

from dataclasses import replace
from pathlib import Path

from graphdot.analysis.analyse import silenced, with_inference
from graphdot.analysis.checks.run import check
from graphdot.analysis.guards.project import project_guards
from graphdot.analysis.guards.rules import Guards
from graphdot.analysis.loading import LoadChecker, is_for
from graphdot.analysis.overlays.apply import with_overlay
from graphdot.analysis.shapes import Inferrer
from graphdot.dialects.registry import NAMES
from graphdot.errors import GraphDotError, InvalidOption
from graphdot.inference.engine import Inference
from graphdot.inference.pins import NO_PINS, Pins
from graphdot.ir.analysis import Analysis
from graphdot.ir.graph import Model
from graphdot.ir.overlay import Overlay
from graphdot.ir.problems import Problem
from graphdot.workspace.background import Background, Shared
from graphdot.workspace.settings import Settings


class Analyser:
    """What all revisions share: the settings, the workers and the threads."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.inferrer = Inferrer(settings.tensorflow_python, settings.op_libraries)
        self.reading = Background("read", 2)
        self.checking = Background("check", 2)
        # One thread for each dialect. They mostly wait.
        self.inferring = {dialect: Background("infer", 1) for dialect in NAMES}
        self.load_checker = LoadChecker(settings.run_python)
        self.loading = Background("load", 1)

    def configure(self, settings: Settings) -> None:
        old, self.settings = self.settings, settings
        if (old.tensorflow_python, old.op_libraries) != (settings.tensorflow_python, settings.op_libraries):
            self.inferrer.close()
            self.inferrer = Inferrer(settings.tensorflow_python, settings.op_libraries)
        if (old.run_python, old.runtimes) != (settings.run_python, settings.runtimes):
            self.load_checker.close()
            self.load_checker = LoadChecker(settings.run_python)

    def close(self) -> None:
        self.inferrer.close()
        self.load_checker.close()


class Revision:
    """Each stage runs once, when first asked for, and is abandoned as soon as nobody waits for it."""

    def __init__(
        self,
        model: Model,
        version: int | None,
        pins: Pins,
        analyser: Analyser,
        overlay: Overlay | None = None,
    ) -> None:
        self.model = model
        self.version = version
        self.pins = pins
        # What is known so far. Nothing carries over from an earlier revision, so nothing here is stale.
        self.analysis = Analysis(model, pending=analyser.inferrer.applies_to(model), overlay=overlay)
        self._analyser = analyser
        self._checks = Shared(self._check)
        self._shapes = Shared(self._infer)

    def show(self, overlay: Overlay | None) -> None:
        self.analysis = silenced(with_overlay(self.analysis, overlay), self._analyser.settings.ignored_codes)

    async def checked(self) -> Analysis:
        """With every problem that needs no inference, and with shapes if they happen to be ready."""
        await self._checks.result()
        return self.analysis

    async def inferred(self, pins: Pins | None = None) -> Analysis:
        """`pins` stand in for the file's own, for this answer only."""
        if pins and pins != self.pins:
            return self._merged(await self._checks.result(), await self._inference(pins))
        await self._shapes.result()
        return self.analysis

    async def ask_runtime(self) -> bool:
        """Adds to `analysis` why a runtime in the settings would refuse it. Says whether one was asked."""
        runtimes, checker = self._analyser.settings.runtimes, self._analyser.load_checker
        if not is_for(self.model, runtimes):
            return False
        analysis = await self.inferred()
        try:
            found = await self._analyser.loading.run(
                lambda cancel: checker.checked(analysis, runtimes, cancel)
            )
            problems = found.problems
        except GraphDotError as error:
            unknown = Problem("runtime-refusal", "warning", f"whether it loads is unknown: {error}")
            problems = [*analysis.problems, unknown]
        self.analysis = replace(self.analysis, problems=problems)
        self.show(self.analysis.overlay)
        return True

    async def guard(self, files: list[Path]) -> list[Path]:
        """Adds to `analysis` what the guards in these project files find. Gives the files that they read."""
        model, threads = self.model, self._analyser.checking
        if not (model.path and files):
            return []
        read = list(files)
        try:
            guards = await threads.run(lambda _: project_guards(model.path or Path(), files))
            read += [guards.baseline] if guards.baseline else []
            problems = await self._guard_problems(guards) if guards else []
        except InvalidOption as error:
            problems = [Problem("bad-guard", "error", str(error))]
        if problems:
            found = replace(self.analysis, problems=[*self.analysis.problems, *problems])
            self.analysis = silenced(found, self._analyser.settings.ignored_codes)
        return read

    async def _guard_problems(self, guards: Guards) -> list[Problem]:
        from graphdot.analysis.guards.run import guard_problems

        # The project's sizes hold, and not those that are pinned in a preview.
        analysis = self.analysis
        if guards.pins != self.pins:
            analysis = self._merged(await self._checks.result(), await self._inference(guards.pins))
        return await self._analyser.checking.run(lambda cancel: guard_problems(analysis, guards, cancel))

    async def _check(self) -> Analysis:
        problems = await self._analyser.checking.run(lambda cancel: check(self.model, cancel))
        self.analysis = replace(self.analysis, problems=problems)
        self.show(self.analysis.overlay)
        return replace(self.analysis, problems=problems)

    async def _infer(self) -> Analysis:
        checked = await self._checks.result()
        try:
            inference = await self._inference(self.pins)
        except InvalidOption as error:
            # An edit may have removed the input that was pinned.
            inference = await self._inference(NO_PINS)
            inference = replace(
                inference, notes=[f"The pinned shapes are ignored: {error}.", *inference.notes]
            )
        self.analysis = self._merged(checked, inference)
        return self.analysis

    async def _inference(self, pins: Pins) -> Inference:
        inferrer = self._analyser.inferrer
        threads = self._analyser.inferring[self.model.dialect]
        return await threads.run(lambda cancel: inferrer.infer(self.model, pins, cancel))

    def _merged(self, checked: Analysis, inference: Inference) -> Analysis:
        # That TensorFlow is missing is said once, not with every picture.
        inference = replace(inference, notes=()) if inference.framework_missing else inference
        merged = with_inference(checked, inference, self._analyser.inferrer)
        return silenced(with_overlay(merged, self.analysis.overlay), self._analyser.settings.ignored_codes)
