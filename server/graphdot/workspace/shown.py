"""An overlay that the server keeps for a file, and whether the model is still the one that it is of."""

from dataclasses import replace

from graphdot.ir.overlay import Overlay
from graphdot.storage.versions import FileVersion, FileVersions
from graphdot.text.buffer import Buffer


class Baseline:
    """What tells a model from later ones. The model itself may be large, and is soon replaced."""

    def __init__(self, text: Buffer | None, binary: FileVersion | None, others: FileVersions) -> None:
        self._text = text
        self._binary = binary
        self._others = others

    def note_opened(self, text: Buffer) -> None:
        """The text of a binary model, as it is before any edit."""
        self._text = text if self._text is None else self._text

    def holds(self, text: Buffer | None) -> bool:
        """Undoing an edit makes it hold again."""
        known = self._text
        may_differ = known is not None and text is not None and known is not text
        if may_differ and (len(known or "") != len(text or "") or str(known) != str(text)):
            return False
        return (self._binary is None or self._binary.is_current()) and self._others.are_current()


class Shown:
    def __init__(self, overlay: Overlay, baseline: Baseline) -> None:
        self.baseline = baseline
        self._overlay = overlay
        self._stale = replace(overlay, stale=True)

    def on(self, text: Buffer | None) -> Overlay:
        return self._overlay if self.baseline.holds(text) else self._stale
