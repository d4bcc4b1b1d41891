"""Gathers the tests in vscode/, which share a window.

A window and its server take longer to start than a dozen tests take to run, and xdist keeps only one file's
tests together in one process.
"""

from tests.editors.vscode.analysis import *  # noqa: F403
from tests.editors.vscode.coreml import *  # noqa: F403
from tests.editors.vscode.editing import *  # noqa: F403
from tests.editors.vscode.exported import *  # noqa: F403
from tests.editors.vscode.finding import *  # noqa: F403
from tests.editors.vscode.keras_models import *  # noqa: F403
from tests.editors.vscode.models import *  # noqa: F403
from tests.editors.vscode.openvino import *  # noqa: F403
from tests.editors.vscode.python_source import *  # noqa: F403
from tests.editors.vscode.quantized import *  # noqa: F403
from tests.editors.vscode.review import *  # noqa: F403
from tests.editors.vscode.running import *  # noqa: F403
from tests.editors.vscode.stacks import *  # noqa: F403
from tests.editors.vscode.text import *  # noqa: F403
from tests.editors.vscode.tour import *  # noqa: F403
from tests.editors.vscode.truthful import *  # noqa: F403
from tests.editors.vscode.weights import *  # noqa: F403
from tests.editors.vscode.writing import *  # noqa: F403
