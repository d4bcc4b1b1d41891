"""Which files are Triton's."""

from graphdot.dialects.manifest import PROTOBUF_TEXT_PATTERNS, Format, Manifest, TextClue

MANIFEST = Manifest(
    "Triton",
    formats=[
        Format(
            "triton",
            "A model configuration: an ensemble as its steps, any other model as one node."
            " `${…}` templates pass.",
            "text",
            "text",
        )
    ],
    text=[
        TextClue(
            "configuration",
            telling=[
                "max_batch_size",
                "ensemble_scheduling{",
                "instance_group{",
                "dynamic_batching{",
                "input{data_type",
                "output{data_type",
            ],
            needed=["platform", "backend"],
            allowed=["name", "input", "output", "parameters", "version_policy", "optimization"],
        )
    ],
    text_patterns=PROTOBUF_TEXT_PATTERNS,
)
