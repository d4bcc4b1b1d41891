"""The ops of TensorFlow that reach outside the graph."""

import functools
import re

from graphdot.runtimes import runner

_HAZARDS = {
    runner.CALLS_PYTHON: r".*PyFunc.*|GeneratorDataset",
    runner.WRITES_FILES: (
        r"WriteFile|Save(V2|Slices|Dataset.*)?|MergeV2Checkpoints|.*Summary(File|Db)?Writer|Write.*Summary"
        r"|ImportEvent|.*ToTFRecord|.*Snapshot(Dataset|Chunk|Nested).*|CacheDataset.*|DistributedSave"
        # Each may be given the URL of a file or a server.
        r"|PrintV2|Debug(Identity.*|NanCount|NumericSummary)"
    ),
    runner.READS_FILES: (
        r"ReadFile|Restore(V2|Slice)?|.*MatchingFiles.*|ImmutableConst|InitializeTableFromTextFile.*"
        r"|LoadAndRemapMatrix|GenerateVocabRemapping|.*Reader(V2)?|Reader.*|Skipgram|.*UnigramCandidateSampler"
        r"|.*(TextLine|TFRecord|FixedLengthRecord|CSV|Sql|LMDB|Load)Dataset.*|RecordInput|File.*|IO>.*"
    ),
    runner.USES_NETWORK: (
        r"(Try)?Rpc.*|RemoteCall|RemoteFusedGraphExecute|_?(Host)?(Send|Recv)|Collective.*|_?Nccl.*"
        r"|.*DataService.*|RegisterDataset.*"
    ),
}
# The names of these fit a pattern above, and they touch no file.
_HARMLESS = ("LearnedUnigramCandidateSampler", "ThreadUnsafeUnigramCandidateSampler")


@functools.lru_cache(maxsize=4096)
def hazard(op: str) -> str:
    found = (what for what, pattern in _HAZARDS.items() if re.fullmatch(pattern, op))
    return "" if op in _HARMLESS else next(found, "")
