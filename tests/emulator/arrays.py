"""The emulated array type, and NumPy's functions applied to it."""

from functools import cache, wraps

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

from . import devices

# Only what CuPy has too, which test_cuda_compiles.py checks.
FUNCTIONS = """abs add all allclose any arange argsort array ascontiguousarray bincount broadcast_to
concatenate copyto cumsum empty empty_like exp floor fmax fmin full isfinite isnan ldexp log log2
maximum mean minimum moveaxis nan_to_num nextafter ones power searchsorted sign signbit sort sqrt
stack std sum take take_along_axis where zeros zeros_like""".split()
TYPES = "int32 int64 uint8 uint32 uint64 float32 float64".split()
ATTRIBUTES = """T all any argmax astype copy dtype fill flags item itemsize max mean min nbytes ndim
ravel reshape shape size std strides sum swapaxes tolist transpose var view""".split()


class ndarray(NDArrayOperatorsMixin):
    def __init__(self, host, device=None):
        self.host = np.asarray(host)
        self.device = device or devices.Device()

    def __array__(self, *_, **__):
        raise TypeError("Implicit conversion to a NumPy array is not allowed. Please use `.get()`.")

    def __array_ufunc__(self, ufunc, method, *inputs, **options):
        return _call(getattr(ufunc, method), inputs, options)

    def __getattr__(self, name):
        if name not in ATTRIBUTES:
            raise AttributeError(f"the emulated array has no {name}")
        value = getattr(self.host, name)
        if callable(value):
            return lambda *args, **options: _call(value, args, options, self.device)
        return _wrap(value, self.device)

    def __getitem__(self, index):
        return _wrap(self.host[unwrap(index)], self.device)

    def __setitem__(self, index, value):
        self.host[unwrap(index)] = unwrap(value)

    def __len__(self):
        return len(self.host)

    def __bool__(self):
        return bool(self.host)

    def __int__(self):
        return int(self.host)

    def __float__(self):
        return float(self.host)

    def __repr__(self):
        return f"emulated {self.host!r}"

    def get(self, stream=None, order="C", out=None, blocking=True):
        if out is None:
            return self.host.copy(order)
        _copy(out, self.host)
        return out

    def set(self, arr, stream=None):
        _copy(self.host, arr)


def _copy(target, source):
    if (target.shape, target.dtype) != (source.shape, source.dtype):
        raise ValueError("a copy between host and device needs the same shape and dtype")
    target[...] = source


def unwrap(value):
    if isinstance(value, ndarray):
        return value.host
    if isinstance(value, np.ndarray):
        raise TypeError("Unsupported type <class 'numpy.ndarray'>")
    return type(value)(map(unwrap, value)) if isinstance(value, tuple | list) else value


def _wrap(value, device=None):
    return ndarray(value, device) if isinstance(value, np.ndarray | np.generic) else value


def _call(function, args, options, device=None):
    for argument in args:
        if isinstance(argument, ndarray) and argument.device != devices.Device():
            device = argument.device
            if isinstance(function, np.ufunc) or getattr(function, "__name__", "") == "__call__":
                raise ValueError(
                    f"an array on {device} was used while {devices.Device()} is current"
                )
    with np.errstate(all="ignore"):
        result = function(*unwrap(args), **{key: unwrap(value) for key, value in options.items()})
    return _wrap(result, device)


@cache
def numpy_function(name):
    if name in TYPES:
        return getattr(np, name)
    if name not in FUNCTIONS:
        raise AttributeError(f"the emulated cupy has no {name}")
    function = getattr(np, name)

    @wraps(function)
    def call(*args, **options):
        if isinstance(function, np.ufunc) and isinstance(args[0], np.generic):
            return function(*args)  # inside a kernel
        result = _call(function, args, options)
        if name == "empty":  # so that reading what was never written shows
            result.fill(99)
        return result

    return call


def asarray(x, dtype=None):
    if isinstance(x, ndarray):
        return ndarray(np.asarray(x.host, dtype))
    if isinstance(x, devices.ForeignBuffer):
        return ndarray(x.host)
    return ndarray(np.array(x, dtype))


def asnumpy(x, stream=None, order="C", out=None, *, blocking=True):
    return x.get(stream, order, out) if isinstance(x, ndarray) else np.asarray(x)


def as_strided(x, shape=None, strides=None):
    return ndarray(np.lib.stride_tricks.as_strided(x.host, shape, strides), x.device)
