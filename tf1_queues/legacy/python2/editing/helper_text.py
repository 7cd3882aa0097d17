"""One of our helper functions as text for a user's file."""

import ast
import inspect
import re
from collections.abc import Callable, Mapping
from typing import Any

from tf1_queues.legacy.python2.editing.edits import Edits
from tf1_queues.legacy.python2.editing.names import Names


class HelperText:
    def __init__(self, function: Callable[..., Any]) -> None:
        self._name = function.__name__
        self._text = inspect.getsource(function)
        self._names = Names(ast.parse(self._text))
        for function_def in self._names.nodes(ast.FunctionDef):
            self._text = self._without_annotations(function_def)
        self._names = Names(ast.parse(self._text))
        self._free = [
            node
            for node in self._names.nodes(ast.Name)
            if node.id == self._name or not self._names.bindings(node.id, node)
        ]
        self.globals = {node.id for node in self._free}

    def _without_annotations(self, function: ast.FunctionDef) -> str:
        """TF1-era files have none, and they would need imports of their own."""
        for parameter in ast.walk(function.args):
            if isinstance(parameter, ast.arg):
                parameter.annotation = None
        signature = f"def {function.name}({ast.unparse(function.args)}):"
        pattern = rf"(?s)def {function.name}\(.*?\) -> [^:]+:"
        return re.sub(pattern, lambda _: signature, self._text, count=1)

    def lines(self, spellings: Mapping[str, str], indent: str) -> list[str]:
        edits = Edits(self._text)
        for node in self._free:
            edits.replace(node, spellings.get(node.id, node.id))
        text = edits.result()[0].replace(f" {self._name}(", f" {spellings[self._name]}(", 1)
        return re.sub(r"(?m)^(?: {4})+", lambda m: indent * (len(m[0]) // 4), text).splitlines()
