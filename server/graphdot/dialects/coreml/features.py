"""The inputs and outputs that a model's description lists."""

from graphdot.dialects.coreml.members import Feature, ShapeRange
from graphdot.ir.types import UNKNOWN, Shape, ValueType
from graphdot.protobuf.schema import Proto

_SCALARS = {"int64Type": "int64", "doubleType": "float64", "stringType": "string"}
_ARRAY_DTYPES = {65568: "float32", 65600: "float64", 131104: "int32", 131080: "int8", 65552: "float16"}
_COLOURS = (20, 30)


def input_feature(described: Proto, image_axes: int = 1) -> Feature:
    return Feature(
        "input",
        described.name,
        feature_type(described.type, image_axes),
        allowed=allowed_shapes(described.type, image_axes),
    )


def feature_type(stated: Proto, image_axes: int = 1) -> ValueType:
    """An image is channels × height × width, after `image_axes` axes of size 1. A flexible size is open."""
    match kind := stated.WhichOneof("Type"):
        case "multiArrayType":
            return ValueType(_ARRAY_DTYPES.get(stated.multiArrayType.dataType), _open_shape(stated, 0))
        case "imageType":
            return ValueType("float32", _open_shape(stated, image_axes))
        case "stateType":
            array = stated.stateType.arrayType
            return ValueType("state", None, ValueType(_ARRAY_DTYPES.get(array.dataType), _sizes(array.shape)))
        case "dictionaryType":
            key = "string" if stated.dictionaryType.HasField("stringKeyType") else "int64"
            return ValueType(f"map({key})", None, ValueType("float64", ()))
        case "sequenceType":
            item = _SCALARS.get(stated.sequenceType.WhichOneof("Type"))
            return ValueType("sequence", None, ValueType(item, ()))
    return ValueType(_SCALARS[kind], ()) if kind in _SCALARS else UNKNOWN


def default_shape(stated: Proto, image_axes: int = 1) -> Shape | None:
    if stated.HasField("imageType"):
        image = stated.imageType
        return _sizes([*_image_axes(image, image_axes), image.height or -1, image.width or -1])
    return _sizes(stated.multiArrayType.shape)


def allowed_shapes(stated: Proto, image_axes: int = 1) -> list[ShapeRange]:
    """None are listed for an input whose shape is fixed."""
    array, image = stated.multiArrayType, stated.imageType
    first = _image_axes(image, image_axes)
    listed = [tuple(each.shape) for each in array.enumeratedShapes.shapes]
    listed += [(*first, size.height, size.width) for size in image.enumeratedSizes.sizes]
    ranges = list(array.shapeRange.sizeRanges)
    if image.HasField("imageSizeRange"):
        ranges = [image.imageSizeRange.heightRange, image.imageSizeRange.widthRange]
    if not ranges:
        return [ShapeRange(shape, shape) for shape in listed]
    first = first if stated.HasField("imageType") else ()
    return [ShapeRange((*first, *(r.lowerBound for r in ranges)), (*first, *(r.upperBound for r in ranges)))]


def _open_shape(stated: Proto, image_axes: int) -> Shape | None:
    allowed = allowed_shapes(stated, image_axes)
    if not allowed:
        return default_shape(stated, image_axes)
    bounds = [bound for each in allowed for bound in each]
    if len(set(map(len, bounds))) > 1:
        return None
    return _sizes([sizes[0] if len(set(sizes)) == 1 else -1 for sizes in zip(*bounds, strict=True)])


def _image_axes(image: Proto, count: int) -> tuple[int, ...]:
    return (*(1,) * count, 3 if image.colorSpace in _COLOURS else 1)


def _sizes(shape: Proto) -> Shape | None:
    """A description with no sizes does not say."""
    return tuple(size if size >= 0 else None for size in shape) or None
