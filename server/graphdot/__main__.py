"""`python -m graphdot` is the `graphdot` command."""

import sys

from graphdot.cli.main import main

sys.exit(main())
