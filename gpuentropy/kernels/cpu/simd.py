"""Portable SIMD vectors for Numba, for loops that are too short for its auto-vectoriser."""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core.cgutils import get_or_insert_function
from numba.extending import intrinsic, models, register_model

INT32, INT64 = ir.IntType(32), ir.IntType(64)


class Vector(types.Type):
    def __init__(self, dtype: types.Type, lanes: int) -> None:
        self.dtype, self.lanes = dtype, lanes
        super().__init__(f"Vector({dtype}, {lanes})")


@register_model(Vector)
class VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: Vector) -> None:
        element = manager.lookup(vector.dtype).get_value_type()
        super().__init__(manager, vector, ir.VectorType(element, vector.lanes))


def _operation(emit: Callable[..., ir.Value], result: types.Type | None = None) -> Any:
    """An intrinsic whose code is emit(builder, *arguments), typed like its first argument."""

    def code(context: Any, builder: ir.IRBuilder, signature: Any, arguments: Any) -> ir.Value:
        return emit(builder, *arguments)

    signatures = {
        2: lambda _, u: ((result or u)(u), code),
        3: lambda _, u, v: ((result or u)(u, v), code),
        4: lambda _, u, v, w: ((result or u)(u, v, w), code),
    }
    return intrinsic(signatures[emit.__code__.co_argcount])


def _call(builder: ir.IRBuilder, name: str, result: ir.Type, vector: ir.Value) -> ir.Value:
    name = f"llvm.{name}.v{vector.type.count}{vector.type.element}"
    function = get_or_insert_function(builder.module, ir.FunctionType(result, [vector.type]), name)
    return builder.call(function, [vector])


def _reduction(name: str, width: ir.IntType) -> Any:
    def emit(builder: ir.IRBuilder, vector: ir.Value) -> ir.Value:
        wide = builder.sext(vector, ir.VectorType(width, vector.type.count))
        return builder.sext(_call(builder, f"vector.reduce.{name}", width, wide), INT64)

    return _operation(emit, types.int64)


def splat(builder: ir.IRBuilder, scalar: ir.Value, like: ir.Value) -> ir.Value:
    empty, lane_zero = like.type(None), ir.VectorType(INT32, like.type.count)(None)
    return builder.shuffle_vector(builder.insert_element(empty, scalar, INT64(0)), empty, lane_zero)


def _count_within(builder: ir.IRBuilder, values: Any, value: Any, reach: Any) -> ir.Value:
    distances = builder.fsub(values, splat(builder, value, values))
    near = builder.fcmp_ordered("<=", distances, splat(builder, reach, values))
    return builder.ctpop(builder.zext(builder.bitcast(near, ir.IntType(values.type.count)), INT64))


def _extreme(test: str) -> Any:
    """Keeps u where v is NaN."""
    return _operation(lambda builder, u, v: builder.select(builder.fcmp_ordered(test, v, u), v, u))


def _shift_in(builder: ir.IRBuilder, words: ir.Value, mask: ir.Value) -> ir.Value:
    """Written as a rounded average, which is one instruction. The lowest bit must be 0."""
    wide = ir.VectorType(INT32, words.type.count)
    total = builder.add(builder.add(builder.zext(words, wide), builder.zext(mask, wide)), wide(1))
    return builder.trunc(builder.lshr(total, wide(1)), words.type)


def _distance(builder: ir.IRBuilder, u: ir.Value, v: ir.Value) -> ir.Value:
    difference = builder.sub(u, v)
    negative = builder.icmp_signed("<", difference, u.type(None))
    return builder.select(negative, builder.neg(difference), difference)


def _lanes_set(builder: ir.IRBuilder, mask: ir.Value) -> ir.Value:
    flags = builder.icmp_signed("<", mask, mask.type(None))
    return builder.zext(builder.bitcast(flags, ir.IntType(mask.type.count)), INT64)


def _multiply_add(builder: ir.IRBuilder, a: ir.Value, b: ir.Value, c: ir.Value) -> ir.Value:
    signature = ir.FunctionType(a.type, [a.type] * 3)
    function = get_or_insert_function(builder.module, signature, "llvm.fmuladd.f64")
    return builder.call(function, [a, b, c])


def _sum_lanes(_: Any, vector: Any) -> Any:
    """Of floats, by adding the halves until one lane is left."""

    def code(context: Any, builder: ir.IRBuilder, signature: Any, arguments: Any) -> ir.Value:
        (total,) = arguments
        while half := total.type.count // 2:
            picks = (ir.VectorType(INT32, half)(list(range(k, k + half))) for k in (0, half))
            total = builder.fadd(*(builder.shuffle_vector(total, total, pick) for pick in picks))
        return builder.extract_element(total, INT32(0))

    return vector.dtype(vector), code


def _address(context: Any, builder: ir.IRBuilder, array: Any, arguments: Any) -> ir.Value:
    data = context.make_array(array)(context, builder, arguments[0]).data
    return builder.gep(data, [arguments[1]])


def _load(_: Any, array: Any, start: Any, lanes: Any) -> Any:
    """`lanes` elements of a contiguous array from flat index `start`, unchecked."""

    def code(context: Any, builder: ir.IRBuilder, signature: Any, arguments: Any) -> ir.Value:
        vector = context.get_value_type(signature.return_type)
        return builder.load(_address(context, builder, array, arguments), typ=vector, align=1)

    if isinstance(lanes, types.IntegerLiteral):
        return Vector(array.dtype, lanes.literal_value)(array, types.intp, lanes), code
    return None  # Numba then tries again with the literal


def _store(_: Any, array: Any, start: Any, vector: Any) -> Any:
    def code(context: Any, builder: ir.IRBuilder, signature: Any, arguments: Any) -> None:
        address = _address(context, builder, array, arguments)
        builder.store(arguments[2], builder.bitcast(address, arguments[2].type.as_pointer()), 1)

    return types.void(array, types.intp, vector), code


load: Any = intrinsic(prefer_literal=True)(_load)
store: Any = intrinsic(_store)

# Lane by lane. A comparison gives a mask, which is -1 where it is true.
both = _operation(lambda builder, u, v: builder.and_(u, v))
either = _operation(lambda builder, u, v: builder.or_(u, v))
xor = _operation(lambda builder, u, v: builder.xor(u, v))
minus = _operation(lambda builder, u, v: builder.sub(u, v))
distance = _operation(_distance)
less = _operation(lambda builder, u, v: builder.sext(builder.icmp_signed("<", u, v), u.type))
equal = _operation(lambda builder, u, v: builder.sext(builder.icmp_signed("==", u, v), u.type))
lower, higher = _extreme("<"), _extreme(">")
shift_in = _operation(_shift_in)  # u >> 1, with the mask v as its top bit
add_ones = _operation(lambda builder, u, v: builder.add(u, _call(builder, "ctpop", v.type, v)))
filled = _operation(lambda builder, u, v: splat(builder, v, u))  # like u, with v in every lane

# Across lanes
sum_narrow, sum_wide = _reduction("add", INT32), _reduction("add", INT64)
sum_lanes: Any = intrinsic(_sum_lanes)
largest = _reduction("smax", ir.IntType(16))
lane = _operation(lambda builder, u, v: builder.extract_element(u, v), types.float64)
lanes_set = _operation(_lanes_set, types.int64)  # a mask as the bits of an integer
count_within = _operation(_count_within, types.uint64)  # lanes of u with u - v <= w

# Scalars
ones = _operation(lambda builder, word: builder.ctpop(word))
bits_of = _operation(lambda builder, number: builder.bitcast(number, INT64), types.int64)
float_of = _operation(lambda builder, bits: builder.bitcast(bits, ir.DoubleType()), types.float64)
fused = _operation(_multiply_add)  # a * b + c, in one instruction where there is one
