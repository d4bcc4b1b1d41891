"""Names a weight by its bytes, so that a text finds it under any name and in any version of its file."""

import hashlib
import zlib
from collections import Counter

from graphdot.caching import kept_on, lazy
from graphdot.ir.graph import Model
from graphdot.protobuf.tensors import Held, tensors_in
from graphdot.storage.streams import Stream

_DIGITS = 12
_SAMPLES = 4
_SAMPLE_BYTES = 1024


def fingerprints_of(model: Model) -> "Fingerprints":
    """For a binary model. They are kept with it, since a text that is being typed asks again and again."""
    return kept_on(model, Fingerprints)


class Fingerprints:
    """Of the weights that reading left in a model's source, each by its offset there.

    A sample of its bytes tells nearly any weight from the others. Only look-alikes are read in full.
    """

    def __init__(self, model: Model) -> None:
        assert model.source
        self._source = model.source
        self.tensors = list(tensors_in(model.proto))
        self.weights = {h.tensor.omitted.offset: h for h in self.tensors if h.tensor.HasField("omitted")}
        self._digests: dict[int, str] = {}

    def shortest(self) -> dict[int, str]:
        counts = Counter(self._samples.values())
        return {at: sample if counts[sample] == 1 else self.full(at) for at, sample in self._samples.items()}

    def full(self, offset: int) -> str:
        if offset not in self._digests:
            # Several times as quick as a hash, and it has only to tell a few look-alikes apart.
            checksum = 0
            for chunk in Stream(self._source, offset, self.weights[offset].tensor.omitted.length).chunks():
                checksum = zlib.crc32(chunk, checksum)
            self._digests[offset] = f"{checksum:08x}"
        return self._samples[offset] + self._digests[offset]

    def find(self, fingerprint: str, place: tuple[str, ...]) -> Held | None:
        """Of equal weights, the one at this place."""
        alike = sorted(
            self._alike.get(fingerprint[:_DIGITS], ()), key=lambda at: self.weights[at].place != place
        )
        if len(fingerprint) > _DIGITS:
            return next((self.weights[at] for at in alike if self.full(at) == fingerprint), None)
        is_clear = len(alike) == 1 or len({self.full(at) for at in alike}) == 1
        return self.weights[alike[0]] if is_clear else None

    @lazy
    def _alike(self) -> dict[str, list[int]]:
        alike: dict[str, list[int]] = {}
        for offset, sample in self._samples.items():
            alike.setdefault(sample, []).append(offset)
        return alike

    @lazy
    def _samples(self) -> dict[int, str]:
        samples: dict[int, str] = {}
        if not self.weights:
            return samples
        with self._source.open() as file:
            for offset, held in self.weights.items():
                omitted = held.tensor.omitted
                digest = hashlib.sha256(f"{omitted.field} {omitted.length}".encode())
                size = min(_SAMPLE_BYTES, omitted.length)
                for number in range(_SAMPLES):
                    file.seek(offset + (omitted.length - size) * number // (_SAMPLES - 1))
                    digest.update(file.read(size))
                samples[offset] = digest.hexdigest()[:_DIGITS]
        return samples
