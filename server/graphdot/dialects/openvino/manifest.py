"""Which files are OpenVINO's."""

import re

from graphdot.dialects.manifest import Format, Manifest, TextClue

# The root element, after whatever may come before it. Other programs have a `net` too, but no such version.
_START = re.compile(
    r"""\s*(?:<\?xml[^>]*>\s*)?(?:(?:<!--(?:[^-]|-[^-])*-->|<!DOCTYPE[^>[]*(?:\[[^\]]*\]\s*)?>)\s*)*"""
    r"""<net\s(?:[^>]*\s)?version\s*=\s*["']\d+["']"""
)

MANIFEST = Manifest(
    "OpenVINO",
    formats=[
        Format(
            "openvino",
            "An [OpenVINO](openvino.md) model, in IR version 10 or 11, with its `.bin`",
            "XML",
            "XML",
        )
    ],
    text=[TextClue("xml", start=_START)],
    sniffed_patterns=["*.xml"],
)
