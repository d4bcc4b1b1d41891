"""The table of commands names its functions in strings, which no type checker follows."""

import dataclasses
import inspect

import pytest

from graphdot.lsp.commands.table import COMMANDS, load_command


@pytest.mark.parametrize("name", COMMANDS)
def test_a_command_is_a_coroutine_whose_argument_is_a_dataclass(name):
    run, takes = load_command(name)
    assert inspect.iscoroutinefunction(run)
    assert dataclasses.is_dataclass(takes)
