"""Special methods that Python 3 renamed, and `__metaclass__`."""

import ast

from tf1_queues.legacy.python2.editing.source import Source
from tf1_queues.legacy.python2.editing.statements import indent_of

RENAMED_METHODS = {
    "next": "__next__",
    "__nonzero__": "__bool__",
    "__div__": "__truediv__",
    "__rdiv__": "__rtruediv__",
    "__idiv__": "__itruediv__",
}
_CODE = "python2-class"


def apply(source: Source) -> None:
    for definition in source.names.nodes(ast.ClassDef):
        for statement in definition.body:
            match statement:
                case ast.FunctionDef():
                    _convert_method(source, statement)
                case ast.Assign(targets=[ast.Name(id="__metaclass__")]):
                    _convert_metaclass(source, definition, statement)


def _convert_method(source: Source, method: ast.FunctionDef) -> None:
    def defines(name: str) -> bool:
        bindings = source.names.bindings(name, method)
        return any(source.names.scope(each) is source.names.scope(method) for each in bindings)

    bases = source.names.parent(method).bases
    is_base = all(ast.unparse(base) == "object" for base in bases)
    new = RENAMED_METHODS.get(method.name)
    if method.name == "next" and (len(method.args.args) - len(method.args.defaults) > 1):
        return
    if new and not defines(new) and not method.decorator_list:
        _add_after(source, method, f"{new} = {method.name}")
        source.fixed(method, _CODE, f"Python 3 calls {new}, not {method.name}", f"define {new}")
    elif method.name == "__cmp__":
        operators = {"lt": "<", "le": "<=", "gt": ">", "ge": ">="}
        lines = [
            f"def __{name}__(self, other): return self.__cmp__(other) {operator} 0"
            for name, operator in {**operators, "eq": "=="}.items()
            if not defines(f"__{name}__")
        ]
        if lines:
            _add_after(source, method, *lines)
            source.fixed(method, _CODE, "Python 3 ignores __cmp__", "define __lt__ and __eq__")
    elif method.name == "__eq__" and is_base and not (defines("__hash__") or defines("__cmp__")):
        _add_after(source, method, "__hash__ = object.__hash__")
        source.fixed(method, _CODE, "__eq__ now removes the default hash", "define __hash__")


def _add_after(source: Source, method: ast.FunctionDef, *statements: str) -> None:
    indent = indent_of(source.edits, method) or ""
    lines = ["", *(indent + statement for statement in statements)]
    source.edits.insert_lines((method.end_lineno or 0) + 1, lines, rank=-method.col_offset)


def _convert_metaclass(source: Source, definition: ast.ClassDef, statement: ast.Assign) -> None:
    edits = source.edits
    keyword = f"metaclass={edits.text(statement.value)}"
    if definition.bases:
        edits.wrap(definition.bases[-1], "", f", {keyword}")
    else:
        start = edits.span(definition)[0]
        edits.replace((start, edits.find(":", start)), f"class {definition.name}({keyword})")
    source.statements.remove(statement)
    source.fixed(statement, _CODE, "Python 3 ignores __metaclass__", "use metaclass=...")
