"""Writes a part of an ONNX model as a file, with its weights inside or, past 2 GB, in a second one."""

from pathlib import Path

from graphdot.cancel import CancelToken
from graphdot.dialects.base import Writer, Written
from graphdot.dialects.onnx.draft import draft
from graphdot.dialects.onnx.external import external_stream
from graphdot.dialects.onnx.values import read_tensor
from graphdot.dialects.protobuf_writer import check_suffix, encoded, notation_for, written
from graphdot.ir.graph import Model
from graphdot.ir.part import Body, Part
from graphdot.protobuf import encoding, wire
from graphdot.protobuf.pieces import Piece
from graphdot.protobuf.schema import MessageType, Proto
from graphdot.storage.streams import Stream
from graphdot.storage.writing import Transaction, save

_DATA_ALIGNMENT = 4096


class OnnxWriter(Writer):
    def check_target(self, model: Model, target: Path) -> None:
        check_suffix(target, refused=(".onnxtxt", ".onnxtext", ".tflite"))

    def write(self, part: Part, target: Path, writing: Transaction, cancel: CancelToken) -> Written:
        drafted = draft(part)
        notation = notation_for(part.graph.model, target)
        if notation != "binary":
            save(writing.stage(target), encoded(OnnxEncoder(), drafted.root, notation), cancel)
            return written(drafted)
        runs = OnnxEncoder().binary(drafted.root)
        if encoding.length(runs) > encoding.MAX_MESSAGE_BYTES:
            data = target.with_name(f"{target.name}.data")
            encoder = OnnxEncoder(data.name)
            runs = encoder.binary(drafted.root)
            encoding.check_size(runs)
            # The weights go first, so that the model never appears without them.
            save(writing.stage(data), encoding.chunks(encoder.data), cancel)
            drafted.notes.append(f"Its weights are too large for one file, and are in {data.name}.")
        save(writing.stage(target), encoding.chunks(runs), cancel)
        return written(drafted)

    def lift(self, body: Body) -> Model:
        from graphdot.dialects.onnx.lifting import lift

        return lift(body)


class OnnxEncoder(encoding.Encoder):
    """With a `data_name`, external tensors go to `data`, for a file of that name. Else they go inside."""

    # Every external tensor has this key.
    markers = (*encoding.Encoder.markers, b"location")

    def __init__(self, data_name: str = "") -> None:
        self.data: list[encoding.ByteRun] = []
        self._data_name = data_name
        self._data_length = 0

    def tensor(self, piece: Piece, tensor: Proto, of_type: MessageType) -> list[encoding.ByteRun]:
        payload = read_tensor(tensor).payload
        if not (payload and payload.location):
            return super().tensor(piece, tensor, of_type)
        stream = external_stream(piece.graph.model, payload)
        tensor.ClearField("external_data")
        tensor.ClearField("omitted")
        if self._data_name:
            self._move(tensor, stream)
            return [tensor.SerializeToString()]
        tensor.ClearField("data_location")
        tag = wire.delimiter(of_type.fields["raw_data"].number, stream.length)
        return [tensor.SerializeToString() + tag, stream]

    def _move(self, tensor: Proto, stream: Stream) -> None:
        padding = bytes(-self._data_length % _DATA_ALIGNMENT)
        offset = self._data_length + len(padding)
        self.data += [padding, stream]
        self._data_length = offset + stream.length
        for key, value in (("location", self._data_name), ("offset", offset), ("length", stream.length)):
            tensor.external_data.add(key=key, value=str(value))
