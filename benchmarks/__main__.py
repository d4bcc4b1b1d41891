"""`python -m benchmarks [GROUP...]` prints a Markdown table of GraphDot's figures beside its peers'."""

import argparse
import asyncio
import os
import platform

from benchmarks import editing, pictures, running, saving, vscode, weights

GROUPS = {
    "vscode": vscode.painting,
    "editing": editing.editing,
    "nested": editing.other_layouts,
    "shapes": editing.shapes,
    "scaling": editing.scaling,
    "pictures": pictures.first_pictures,
    "llm": pictures.language_model,
    "redrawing": pictures.redrawing,
    "memory": pictures.memory,
    "tflite": pictures.tflite,
    "pt2": pictures.torch_export,
    "formats": pictures.other_formats,
    "weights": pictures.inline_weights,
    "survey": weights.survey,
    "saving": saving.renaming,
    "running": running.planted_nan,
    "idle": editing.idle,
}


async def run(groups: list[str]) -> None:
    print(f"{platform.platform()}, {os.cpu_count()} cores, Python {platform.python_version()}\n")
    print("| Work | GraphDot | Peer | Ratio | Target |\n|---|---|---|---|---|")
    for name in groups:
        async for row in GROUPS[name]():
            print(row, flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument(
        "groups", nargs="*", metavar="GROUP", help=f"any of {', '.join(GROUPS)}; all by default"
    )
    chosen = parser.parse_args().groups or list(GROUPS)
    if unknown := set(chosen) - GROUPS.keys():
        parser.error(f"unknown group {unknown.pop()!r}; choose from {', '.join(GROUPS)}")
    asyncio.run(run(chosen))
