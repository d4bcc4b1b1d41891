"""The server's settings."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from graphdot.analysis.analyse import validate_codes
from graphdot.analysis.loading import validate_runtimes
from graphdot.errors import InvalidOption
from graphdot.limits import RUN_SECONDS


@dataclass(frozen=True)
class Settings:
    ignored_codes: frozenset[str] = frozenset()
    companion: str = ""
    tensorflow_python: str | None = None
    op_libraries: tuple[str, ...] = ()
    annotates_source: bool = True
    # Each the start of a recorded path, and the folder that stands for it.
    source_path_map: tuple[tuple[str, str], ...] = ()
    run_python: str | None = None
    run_deadline: float = RUN_SECONDS
    run_max_memory: str = ""
    # Those that are asked whether they would load each model.
    runtimes: frozenset[str] = frozenset()

    @classmethod
    def from_json(cls, settings: Mapping[str, Any]) -> "Settings":
        """Keys may be nested or dotted. Clients keep settings of their own beside these, so others pass."""
        return cls(
            validate_codes(_strings(settings, "diagnostics.ignore")),
            _string(settings, "companion"),
            _string(settings, "tensorflow.python") or None,
            _strings(settings, "tensorflow.opLibraries"),
            run_python=_string(settings, "run.python") or None,
            run_deadline=_number(settings, "run.deadline") or RUN_SECONDS,
            run_max_memory=_string(settings, "run.maxMemory"),
            runtimes=validate_runtimes(_strings(settings, "diagnostics.runtimes")),
            annotates_source=_is_on(settings, "source.annotate"),
            source_path_map=_pairs(settings, "source.pathMap"),
        )


def _find(settings: Any, key: str) -> Any:
    if not isinstance(settings, Mapping):
        return None
    section, _, rest = key.partition(".")
    return settings[key] if key in settings else _find(settings.get(section), rest) if rest else None


def _string(settings: Mapping[str, Any], key: str) -> str:
    value = _find(settings, key) or ""
    if not isinstance(value, str):
        raise InvalidOption(f"the setting {key} must be a string")
    return value


def _number(settings: Mapping[str, Any], key: str) -> float:
    value = _find(settings, key) or 0
    if not isinstance(value, int | float):
        raise InvalidOption(f"the setting {key} must be a number")
    return value


def _strings(settings: Mapping[str, Any], key: str) -> tuple[str, ...]:
    values = _find(settings, key) or []
    if not isinstance(values, list) or not all(isinstance(value, str) for value in values):
        raise InvalidOption(f"the setting {key} must be a list of strings")
    return tuple(values)


def _is_on(settings: Mapping[str, Any], key: str) -> bool:
    value = _find(settings, key)
    if not isinstance(value, bool | None):
        raise InvalidOption(f"the setting {key} must be true or false")
    return value is not False


def _pairs(settings: Mapping[str, Any], key: str) -> tuple[tuple[str, str], ...]:
    values = _find(settings, key) or {}
    if not isinstance(values, Mapping) or not all(isinstance(value, str) for value in values.values()):
        raise InvalidOption(f"the setting {key} must be an object of strings")
    return tuple(values.items())
