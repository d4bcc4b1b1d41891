"""pygls's protocol, made to answer every request and to accept newer clients."""

from enum import Enum
from typing import Any

import attrs
from lsprotocol import types
from pygls.exceptions import JsonRpcException, JsonRpcInvalidParams, JsonRpcInvalidRequest
from pygls.protocol import LanguageServerProtocol, default_converter

from graphdot.drawing.options import camel_case


class Protocol(LanguageServerProtocol):
    _has_exited = False

    def structure_message(self, data: dict[str, Any]) -> Any:
        """pygls drops a request whose parameters do not fit, and its client would wait for ever."""
        try:
            return super().structure_message(data)
        except JsonRpcException:
            if "id" in data and "method" in data:
                error = JsonRpcInvalidParams(f"the parameters of {data['method']} do not fit the protocol")
                self._send_response(data["id"], error=error.to_response_error())
            raise

    def handle_message(self, message: Any) -> None:
        """A request that comes at the wrong time gets an error, and such a notification is dropped."""
        method = getattr(message, "method", None)
        error = self._untimely(method) if method and method != types.EXIT else None
        self._has_exited |= method == types.EXIT
        if error is None:
            super().handle_message(message)
        elif hasattr(message, "id"):
            self._send_response(message.id, error=error.to_response_error())

    def _send_data(self, data: Any) -> None:
        """`exit` closes the stream, and then cancels tasks with a last word, such as a progress's end."""
        if not self._has_exited:
            super()._send_data(data)

    def _untimely(self, method: str) -> JsonRpcException | None:
        initialized = self._workspace is not None
        if self._shutdown:
            return JsonRpcInvalidRequest("the server has been shut down")
        if initialized and method == types.INITIALIZE:
            return JsonRpcInvalidRequest("the server is initialized already")
        if not initialized and method != types.INITIALIZE:
            return JsonRpcException("send `initialize` first", types.ErrorCodes.ServerNotInitialized.value)
        return None


def tolerant_converter() -> Any:
    """The specification has a server keep, and otherwise ignore, an enum's value that it does not know."""
    converter = default_converter()  # type: ignore[no-untyped-call]
    for declared in vars(types).values():
        if isinstance(declared, type) and issubclass(declared, Enum):
            converter.register_structure_hook(declared, _member_or_value)
    converter.register_structure_hook(types.ClientCapabilities, lambda data, _: _Declared(dict(data)))
    converter.register_unstructure_hook(types.ServerCapabilities, _as_json)
    return converter


def _as_json(value: Any) -> Any:
    """For what is sent once. The converter would generate code for each class that it may hold."""
    if attrs.has(type(value)):
        given = attrs.asdict(value, recurse=False).items()
        return {camel_case(name.rstrip("_")): _as_json(item) for name, item in given if item is not None}
    if isinstance(value, list | tuple):
        return list(map(_as_json, value))
    return value.value if isinstance(value, Enum) else value


class _Declared:
    """Passes for `ClientCapabilities`, whose hundred classes would be a fifth of the server's start."""

    def __init__(self, data: dict[str, Any]) -> None:
        self._data = data

    def __getattr__(self, name: str) -> Any:
        value = self._data.get(camel_case(name))
        return _Declared(value) if isinstance(value, dict) else value


def _member_or_value(value: object, enum: type[Enum]) -> object:
    try:
        return enum(value)
    except ValueError:
        return value
