"""Runs Graphviz. This is a worker's module: see `graphdot.workers.child` for what it may import."""

from __future__ import annotations

import ctypes
import os
import re
import sys

import pygraphviz

from graphdot.drawing.titles import with_title_nodes, with_titles_in_clusters

# Graphviz gives each element a title, which is its DOT id, and wraps its shapes in a link for the tooltip.
_TITLE_OR_COMMENT = re.compile(r"<title>[^<]*</title>\n|<!--.*?-->\n|<!DOCTYPE[^>]*>\n", re.DOTALL)
_LINK_START = re.compile(r'<g id="a_[^"]*"><a(?: xlink:title="([^"]*)")?[^>]*>')
_LINK_END = "</a>\n</g>\n"
_FALLBACK_FONTS = "Arial,Helvetica,'Liberation Sans',Arimo,sans-serif"


def lay_out(dot: str, format: str) -> bytes:
    graph = with_title_nodes(dot)
    try:
        picture: bytes = graph.draw(format=format, prog="dot")
    finally:
        graph.close()
    return _tidy_svg(picture.decode()).encode() if format == "svg" else picture


def _tidy_svg(svg: str) -> str:
    """Makes each tooltip a title, which every viewer shows and which needs no link."""
    svg = _TITLE_OR_COMMENT.sub("", svg).replace(_LINK_END, "")
    svg = _LINK_START.sub(lambda link: f"<title>{link[1]}</title>" if link[1] else "", svg)
    svg = with_titles_in_clusters(svg)
    svg = re.sub(r'(<text [^>]*?) font-family="Arial"', r"\1", svg)
    return svg.replace("<svg ", f'<svg font-family="{_FALLBACK_FONTS}" ', 1)


def _add_own_fonts() -> None:
    """A container may have no font. Liberation Sans has the widths of Arial, which pictures ask for."""
    graphviz = ctypes.CDLL(pygraphviz._graphviz.__file__)
    # Only the wheels link Fontconfig. A system's own Graphviz comes with fonts.
    if hasattr(graphviz, "FcConfigAppFontAddDir"):
        graphviz.FcConfigAppFontAddDir(None, os.fsencode(os.path.join(os.path.dirname(__file__), "fonts")))


if sys.platform == "linux":
    _add_own_fonts()
# Measuring text loads the fonts. That is most of a start, and must not count against a picture's deadline.
lay_out("digraph { node [fontname=Arial]; a -> b; b [label=<<b>b</b>>] }", "svg")
