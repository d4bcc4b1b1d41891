"""A `.keras` archive or an HDF5 file as a model of the IR."""

import json
import re
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace

from graphdot.dialects.keras.config import Entry, read_model
from graphdot.dialects.keras.flatten import flattened
from graphdot.dialects.keras.hdf5 import Hdf5File
from graphdot.dialects.keras.manifest import CONFIG, METADATA, WEIGHTS, model_folder
from graphdot.dialects.keras.members import model_of
from graphdot.dialects.keras.weights import attach_archived, attach_legacy
from graphdot.errors import GraphDotError, UnreadableFile
from graphdot.ir.graph import Model
from graphdot.limits import too_deep
from graphdot.storage.archives import members
from graphdot.storage.sources import Source
from graphdot.text.wording import cut, printable

# What JSON of another form than Keras's raises.
_MALFORMED = (LookupError, TypeError, ValueError, AttributeError, OverflowError)
# JSON can spell half a character, which no file or terminal takes.
_LONE_SURROGATE = re.compile(r"\\u[dD][89abAB]..(?!\\u[dD][c-fC-F])|(?<!\\u[dD][89abAB]..)\\u[dD][c-fC-F]..")


def read_archive(source: Source) -> Model:
    archive = members(source)
    folder = model_folder(list(archive)) or ""
    metadata, weights = archive.get(folder + METADATA), archive.get(folder + WEIGHTS)
    file = weights and Hdf5File(source, weights)
    # The worker lists the weights while the configuration is read here.
    with _as_damage(), ThreadPoolExecutor() as threads:
        index = file and threads.submit(file.ask, "archived_index")
        version = printable(str(json.loads(metadata.read()).get("keras_version", ""))) if metadata else ""
        model = _parsed(archive[folder + CONFIG].read().decode("utf-8-sig"))
        if file and index:
            attach_archived(model, file, index.result(), is_keras_2=version.startswith("2."))
        return replace(model_of(model.name, flattened(model), version), source=source)


def read_hdf5(source: Source) -> Model:
    file = Hdf5File(source)
    stated, has_weights = file.ask("legacy_header")
    if "model_config" not in stated:
        raise UnreadableFile(
            "it is not a graph, but Keras weights alone; load them into their model and run"
            " model.save('model.keras')"
            if has_weights
            else "it is not a graph, but an HDF5 file that holds no Keras model"
        )
    version = printable(stated.get("keras_version", ""))
    if version.startswith(("0.", "1.")):
        raise UnreadableFile(f"it is from Keras {version}; load it in Keras 2 and save it again")
    with _as_damage(), ThreadPoolExecutor() as threads:
        index = threads.submit(file.ask, "legacy_index")
        model = _parsed(stated["model_config"])
        attach_legacy(model, file, index.result())
        return replace(model_of(model.name, flattened(model), version), source=source)


def _parsed(config: str) -> Entry:
    return read_model(json.loads(_LONE_SURROGATE.sub("\N{REPLACEMENT CHARACTER}", config)))


@contextmanager
def _as_damage() -> Iterator[None]:
    try:
        yield
    except GraphDotError:
        raise
    except RecursionError:
        raise too_deep() from None
    except _MALFORMED as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else str(error)
        raise UnreadableFile(
            f"its configuration is damaged ({cut(printable(cause), 120)}); download or save it again"
        ) from None
