"""What compiled code and its loader agree on: the names of a kernel's symbols, and its way to CPython.

Compiled code is linked to no Python library. It calls CPython through a table that the loader fills.
"""

ENTRY, TASK, API_TABLE = "_entry", "_task", "_api"
"""Follow a kernel's symbol, to name its CPython function, its entry for the thread pool, and the table."""

PYTHON_API = (
    "PyBool_FromLong",
    "PyErr_Occurred",
    "PyEval_RestoreThread",
    "PyEval_SaveThread",
    "PyFloat_AsDouble",
    "PyLong_AsLongLong",
    "PyObject_CallFunction",
    "PyObject_GetAttr",
    "PyObject_IsTrue",
    "PyUnicode_InternFromString",
    "Py_BuildValue",
    "Py_DecRef",
)
