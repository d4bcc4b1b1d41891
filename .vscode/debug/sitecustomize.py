"""Connects the language server to the debugger of launch.json. Its workers are left alone."""

import os
import sys

if sys.orig_argv[-2:] == ["graphdot", "serve"]:
    import debugpy

    debugpy.configure(subProcess=False)
    debugpy.connect(("127.0.0.1", int(os.environ["GRAPHDOT_DEBUG_PORT"])))
    debugpy.wait_for_client()
