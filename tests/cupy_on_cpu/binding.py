"""Replacing a function of one of CuPy's Cython modules.

Other Cython modules do not call it through Python. As they load, they take its address from a
capsule in the module's `__pyx_capi__`, which is named with its C signature.
"""

import ctypes
import sys

C_TYPES = {
    "int": ctypes.c_int,
    "unsigned int": ctypes.c_uint,
    "intptr_t": ctypes.c_ssize_t,
    "size_t": ctypes.c_size_t,
    "PyObject *": ctypes.py_object,
}

_capsule = ctypes.PYFUNCTYPE(ctypes.py_object, ctypes.c_void_p, ctypes.c_char_p, ctypes.c_void_p)(
    ("PyCapsule_New", ctypes.pythonapi)
)


def replace(module, name, function, native=None):
    """Cython's calls go to `native` if there is one, and otherwise to the function too."""
    signature = repr(module.__pyx_capi__[name]).split('"')[1]
    if native is None:
        result, _, parameters = signature.removesuffix(")").partition("(")
        # Cython's own parameters come last, so they can be left out.
        own = [C_TYPES[kind] for kind in parameters.split(", ") if kind in C_TYPES]
        prototype = ctypes.PYFUNCTYPE(C_TYPES.get(result.strip(), ctypes.py_object), *own)
        # CuPy frees its memory while Python exits, when the function's globals may be gone.
        exiting = sys.is_finalizing
        native = prototype(lambda *arguments: 0 if exiting() else function(*arguments))
    label = signature.encode()
    ctypes.pythonapi.Py_IncRef(
        ctypes.py_object((native, label))
    )  # CuPy calls it until Python exits
    module.__pyx_capi__[name] = _capsule(ctypes.cast(native, ctypes.c_void_p), label, None)
    setattr(module, name, function)
