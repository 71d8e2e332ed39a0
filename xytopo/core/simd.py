"""Vectors for kernels: 64 bytes of numbers that add, multiply and compare like single ones.

A `Vector` holds 16 float32 or int32, or 8 float64. The compiler maps it to whatever registers the
CPU has. Loops that it vectorizes by itself need no `Vector`; short or branching ones are left
scalar, or spend their time on checking whether arrays overlap.

A plain number next to a vector takes the vector's type. Integers wrap around, ``>>`` fills with
zeros, and a comparison gives a mask for `where`, ``&`` and ``|``. Nothing checks an index.
"""

import operator
from collections.abc import Callable
from typing import Any, cast

import numba
import numpy as np
from llvmlite import ir
from numba import extending
from numba.core import cgutils, types
from numba.extending import lower_builtin, models, register_model, type_callable

from xytopo.core.jit import Function

BYTES = 64

#: In annotations: what `load` returns.
Vector = Any
#: Writes the instructions of an operation, given a builder and the operands.
Emitter = Callable[..., ir.Value]

_INLINED: dict[str, Any] = {
    "forceinline": True,
    "error_model": "numpy",
    "no_cpython_wrapper": True,
    "no_cfunc_wrapper": True,
    "_nrt": False,
}
#: Makes an instruction. Its callers leave out the first argument, which a type checker cannot know.
_intrinsic: Callable[[Any], Any] = extending.intrinsic


def inlined(function: Function) -> Function:
    """Compile a step of a kernel that is always inlined, so that its vectors stay in registers."""
    return cast(Function, numba.njit(**_INLINED)(function))


def spliced(function: Function) -> Function:
    """For a step that only calls others, from one place. Its code is put into the caller's.

    Compiled by itself, it would have all that it calls optimised once more.
    """
    return cast(Function, numba.njit(inline="always")(function))


def aligned_zeros(shape: tuple[int, ...], dtype: type = np.float64) -> np.ndarray:
    """An array that starts at a cache line. A vector that straddles two takes twice as long."""
    size = np.dtype(dtype).itemsize
    for length in shape:
        size *= length
    memory = np.zeros(size + BYTES, np.uint8)
    return np.ndarray(shape, dtype, memory, -memory.ctypes.data % BYTES)


class _Vector(types.Type):
    def __init__(self, dtype: types.Type, count: int) -> None:
        self.dtype, self.count = dtype, count
        super().__init__(f"Vector({dtype} x {count})")


@register_model(_Vector)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: _Vector) -> None:
        element = manager.lookup(vector.dtype).get_value_type()
        super().__init__(manager, vector, ir.VectorType(element, vector.count))


def _filling(dtype: Any) -> _Vector:
    return _Vector(dtype, 8 * BYTES // dtype.bitwidth)


def _broadcast(context: Any, builder: Any, value: Any, kind: types.Type, vector: _Vector) -> Any:
    if isinstance(kind, _Vector):
        return value
    empty = context.get_value_type(vector)(ir.Undefined)
    element = context.cast(builder, value, kind, vector.dtype)
    first = builder.insert_element(empty, element, ir.IntType(32)(0))
    return builder.shuffle_vector(first, empty, ir.VectorType(ir.IntType(32), vector.count)(None))


def _address(context: Any, builder: Any, kind: types.Array, array: Any, index: Any) -> Any:
    start = builder.gep(context.make_array(kind)(context, builder, array).data, [index])
    return builder.bitcast(start, context.get_value_type(_filling(kind.dtype)).as_pointer())


@_intrinsic
def load(_typing: Any, array: Any, _index: Any) -> Any:
    """``load(array, index)``: the vector that starts at a flat index of a contiguous array."""

    def emit(context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        address = _address(context, builder, array, *values)
        return builder.load(address, align=4, typ=context.get_value_type(_filling(array.dtype)))

    return (_filling(array.dtype)(array, types.intp), emit) if array.layout == "C" else None


@_intrinsic
def store(_typing: Any, array: Any, _index: Any, value: Any) -> Any:
    """``store(array, index, value)``: write a vector, or fill its place with a number."""
    vector = _filling(array.dtype)

    def emit(context: Any, builder: Any, _signature: Any, values: Any) -> None:
        filled = _broadcast(context, builder, values[2], value, vector)
        builder.store(filled, _address(context, builder, array, *values[:2]), align=4)

    fits = array.layout == "C" and (value == vector or isinstance(value, types.Number))
    return (types.void(array, types.intp, value), emit) if fits else None


@_intrinsic
def where(_typing: Any, mask: Any, first: Any, second: Any) -> Any:
    """``where(mask, first, second)``, as in NumPy. One of the two may be a plain number."""
    vector = first if isinstance(first, _Vector) else second

    def emit(context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        operands = zip(values[1:], (first, second), strict=True)
        return builder.select(
            values[0], *(_broadcast(context, builder, *x, vector) for x in operands)
        )

    return vector(mask, first, second), emit


@_intrinsic
def any_of(_typing: Any, integers: Any) -> Any:
    """``any_of(integers)``: whether any lane is not zero."""

    def emit(_context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        mask = builder.icmp_signed("!=", values[0], values[0].type(None))
        return cgutils.is_true(builder, builder.bitcast(mask, ir.IntType(integers.count)))

    return types.boolean(integers), emit


def _conversion(instruction: str, dtype: types.Type) -> Any:
    def convert(_typing: Any, vector: Any) -> Any:
        result = _Vector(dtype, vector.count)

        def emit(context: Any, builder: Any, _signature: Any, values: Any) -> Any:
            return getattr(builder, instruction)(values[0], context.get_value_type(result))

        return result(vector), emit

    return _intrinsic(convert)


to_float = _conversion("sitofp", types.float32)
#: Towards zero. The result must fit.
to_int = _conversion("fptosi", types.int32)
#: The float32 with the same bits as an int32.
bits_to_float = _conversion("bitcast", types.float32)


def least(x: Vector, y: Vector) -> Vector:
    """The smaller of two, lane by lane."""
    return np.minimum(x, y)


def greatest(x: Vector, y: Vector) -> Vector:
    """The larger of two, lane by lane."""
    return np.maximum(x, y)


def sqrt(x: Vector) -> Vector:
    """The square root."""
    return np.sqrt(x)


def rint(x: Vector) -> Vector:
    """The nearest whole number, as a float."""
    return np.rint(x)


def _define(
    function: Any, arity: int, floats: Emitter | None, others: Emitter | None, tests: bool = False
) -> None:
    """Teach numba a function of vectors: of floats, and of integers or masks."""

    def result(*kinds: types.Type) -> _Vector | None:
        vectors = {kind for kind in kinds if not isinstance(kind, types.Number | types.Boolean)}
        if len(vectors) != 1 or not isinstance(vector := vectors.pop(), _Vector):
            return None
        if not (floats if isinstance(vector.dtype, types.Float) else others):
            return None
        return _Vector(types.boolean, vector.count) if tests else vector

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        vector = next(kind for kind in signature.args if isinstance(kind, _Vector))
        emitter: Any = floats if isinstance(vector.dtype, types.Float) else others
        operands = zip(values, signature.args, strict=True)
        return emitter(builder, *(_broadcast(context, builder, *x, vector) for x in operands))

    typer = (lambda x: result(x)) if arity == 1 else (lambda x, y: result(x, y))
    type_callable(function)(lambda _context: typer)
    mixed = [(_Vector, _Vector), (_Vector, types.Number), (types.Number, _Vector)]
    for kinds in [(_Vector,)] if arity == 1 else mixed:
        lower_builtin(function, *kinds)(emit)


def _fused(instruction: str) -> Emitter:
    return lambda builder, *operands: getattr(builder, instruction)(*operands, flags=["contract"])


def _llvm(name: str) -> Emitter:
    def emit(builder: Any, x: Any) -> Any:
        suffix = f"v{x.type.count}{x.type.element.intrinsic_name}"
        kind = ir.FunctionType(x.type, [x.type])
        function = cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}.{suffix}")
        return builder.call(function, [x])

    return emit


def _comparisons(symbol: str) -> tuple[Emitter, Emitter]:
    return (
        lambda builder, x, y: builder.fcmp_ordered(symbol, x, y),
        lambda builder, x, y: builder.icmp_signed(symbol, x, y),
    )


def _choices(symbol: str) -> tuple[Emitter, Emitter]:
    floats, integers = _comparisons(symbol)
    return (
        lambda builder, x, y: builder.select(floats(builder, x, y), x, y),
        lambda builder, x, y: builder.select(integers(builder, x, y), x, y),
    )


def _define_all() -> None:
    builder = ir.IRBuilder
    for name, floats, others in [
        ("add", _fused("fadd"), builder.add),
        ("sub", _fused("fsub"), builder.sub),
        ("mul", _fused("fmul"), builder.mul),
        ("truediv", builder.fdiv, None),
        ("and", None, builder.and_),
        ("or", None, builder.or_),
        ("xor", None, builder.xor),
        ("lshift", None, builder.shl),
        ("rshift", None, builder.lshr),
    ]:
        for spelling in (f"__{name}__", f"__i{name}__"):
            _define(getattr(operator, spelling), 2, floats, others)
    _define(operator.lt, 2, *_comparisons("<"), tests=True)
    _define(operator.gt, 2, *_comparisons(">"), tests=True)
    _define(least, 2, *_choices("<"))
    _define(greatest, 2, *_choices(">"))
    _define(operator.neg, 1, builder.fneg, lambda builder, x: builder.sub(x.type(None), x))
    for function, name in (abs, "fabs"), (sqrt, "sqrt"), (rint, "rint"):
        _define(function, 1, _llvm(name), None)


_define_all()
