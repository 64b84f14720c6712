"""Stand-ins, for a check to use, of the student's objects that stay in the sandbox."""

import operator
from collections.abc import Callable, Iterator
from itertools import islice
from typing import Any

import numpy as np

_COMPARISONS = ("eq", "ne", "lt", "le", "gt", "ge")
_ARITHMETIC = ("add", "sub", "mul", "truediv", "floordiv", "mod", "pow", "matmul")
_OTHERS = ("getitem", "setitem", "contains", "neg", "abs", "index", "invert")


class Remote:
    """Whatever is done to this is done, by ``call``, to the object that ``find(*key)`` gives."""

    __array_priority__ = 100  # so that `array @ this` is worked out in the sandbox too

    def __init__(self, call: Callable[..., Any], find: Callable[..., Any], *key: Any) -> None:
        vars(self).update(_remote_call=call, _remote_place=(find, key))

    def __reduce__(self) -> Any:
        return self._remote_place

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__array"):  # NumPy would take the reply for an address in memory.
            raise AttributeError(name)
        return self._remote_call(getattr, self, name)

    def __iter__(self) -> Iterator[Any]:
        iterator = self._remote_call(iter, self)
        while item := self._remote_call(_next_if_any, iterator):
            yield item[0]

    def __array__(self, dtype: Any = None, copy: Any = None) -> np.ndarray:
        array = self._remote_call(np.asarray, self)
        return np.asarray(None if isinstance(array, Remote) else array, dtype)


class RemoteFunction(Remote):
    """A stand-in that can be called."""

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        """Call the object, with copies of the arguments."""
        return self._remote_call(self, *args, **kwargs)


class Answer:
    """A function or a class by name. Until it is used it needs no sandbox, so it can be wrapped."""

    def __init__(self, name: str, remote: RemoteFunction) -> None:
        self.__name__, self._remote = name, remote

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        """Call the answer, with copies of the arguments."""
        return self._remote(*args, **kwargs)

    def __reduce__(self) -> Any:
        return self._remote.__reduce__()

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return getattr(self._remote, name)

    def __instancecheck__(self, value: Any) -> bool:
        return isinstance(value, Remote) and self._remote._remote_call(isinstance, value, self)


def _next_if_any(iterator: Iterator[Any]) -> list[Any]:
    return list(islice(iterator, 1))


def _forward(function: Callable[..., Any], reflected: bool = False) -> Callable[..., Any]:
    return lambda *args: args[0]._remote_call(function, *args[:: -1 if reflected else 1])


for _function in (len, bool, int, float, repr, str, format, round, hash, next, setattr):
    setattr(Remote, f"__{_function.__name__}__", _forward(_function))
for _name in (*_COMPARISONS, *_ARITHMETIC, *_OTHERS):
    setattr(Remote, f"__{_name}__", _forward(getattr(operator, _name)))
for _name in _ARITHMETIC:
    setattr(Remote, f"__r{_name}__", _forward(getattr(operator, _name), reflected=True))
