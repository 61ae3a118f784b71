"""Calls of a function that is still being compiled."""

import functools
import itertools
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import TypingError, types

from mcts.compile.arena import DEPTH
from mcts.compile.native_types import WORD
from mcts.compile.numba_adapter import cgutils, signature

_LIMIT = 1000  # as in Python
_numbers = itertools.count()


class Recursion:
    """They go to a symbol of their own, which the function's module defines once it exists."""

    def __init__(self, guess: Callable[[], Any]) -> None:
        self._guess, self.is_used = guess, False
        self.metadata: dict[str, Any] = {}
        self.library: Any = None
        self._kind: Any = None  # LLVM's type of the function, once a call has been emitted

    @functools.cached_property
    def _symbol(self) -> str:
        return f"mcts.recursion.{next(_numbers)}"

    def called_with(self, arguments: tuple) -> "Recursion":
        if not self.is_used:
            if isinstance(returns := self._guess(), types.Generator):
                raise TypingError("a generator cannot call itself; return a list")
            self.is_used, self.signature = True, signature(returns, *arguments)
        return self

    def emit(self, context: Any, builder: Any, values: Any) -> tuple[Any, Any]:
        module, returns, arguments = builder.module, self.signature.return_type, self.signature.args
        self._kind = context.call_conv.get_function_type(returns, arguments)
        context.active_code_library.also_needs(self.library)
        depth = module.globals.get(DEPTH) or ir.GlobalVariable(module, WORD, DEPTH)
        before = builder.load(depth)
        with builder.if_then(builder.icmp_signed(">=", before, WORD(_LIMIT)), likely=False):
            context.call_conv.return_user_exc(
                builder, RecursionError, ("maximum recursion depth exceeded",)
            )
        builder.store(builder.add(before, WORD(1)), depth)
        callee = cgutils.get_or_insert_function(module, self._kind, self._symbol)
        answer = context.call_conv.call_function(builder, callee, returns, arguments, values)
        builder.store(before, depth)
        return answer

    def define_in(self, module: Any) -> None:
        if self._kind is None:
            return
        function = next(each for each in module.functions if not each.is_declaration)
        if function.ftype == self._kind:  # otherwise the guess was wrong, and this is thrown away
            entry = cgutils.get_or_insert_function(module, self._kind, self._symbol)
            entry.attributes.add("noinline")
            builder = ir.IRBuilder(entry.append_basic_block())
            builder.ret(builder.call(function, entry.args))
