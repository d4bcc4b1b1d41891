"""The peak and the key-value cache as a person reads them."""

from collections.abc import Iterator

from graphdot.analysis.costs.cache import KeyValueCache
from graphdot.analysis.costs.dimensions import sizes_text
from graphdot.analysis.costs.peak import Peak
from graphdot.analysis.costs.units import format_bytes
from graphdot.ir.count import Symbolic


def peak_text(peak: Peak) -> str:
    """`at least 9.19 MiB with batch=1, seq=128`"""
    sizes = f" with {sizes_text(peak.sizes)}" if peak.sizes else " at batch 1" * peak.batch_assumed
    return f"{'at least ' * bool(peak.unsized)}{format_bytes(peak.bytes)}{sizes}"


def cache_rows(cache: KeyValueCache) -> Iterator[tuple[str, str]]:
    yield "tensors", f"{len(cache.inputs):,}, from {cache.inputs[0]} → {cache.outputs[0]}"
    figures = ("size", cache.size, cache.bytes), ("per token", cache.size_per_token, cache.bytes_per_token)
    for label, count, number in figures:
        if isinstance(count, Symbolic):
            yield label, f"{count} bytes" + ("" if number is None else f", {format_bytes(number)} at batch 1")
        else:
            yield label, format_bytes(number) or "not known"
