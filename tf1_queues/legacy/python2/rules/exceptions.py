"""`error.message`, and `raise StopIteration` as a generator's way to end."""

import ast

from tf1_queues.legacy.python2.editing.source import Source

_CODE = "python2-exception"


def apply(source: Source) -> None:
    names = source.names
    generators = {names.scope(node) for node in names.nodes(ast.Yield)}
    for statement in names.nodes(ast.Raise):
        raised = statement.exc.func if isinstance(statement.exc, ast.Call) else statement.exc
        is_stop = raised is not None and names.dotted(raised) == "builtins.StopIteration"
        if is_stop and names.scope(statement) in generators:
            source.edits.replace(statement, "return")
            message = "StopIteration inside a generator is an error since Python 3.7"
            source.fixed(statement, _CODE, message, "use `return`")
    for handler in names.nodes(ast.ExceptHandler):
        caught = getattr(handler.type, "elts", [handler.type])
        if handler.name and any(str(names.dotted(kind)).startswith("builtins.") for kind in caught):
            _convert_message(source, handler)


def _convert_message(source: Source, handler: ast.ExceptHandler) -> None:
    for node in ast.walk(handler):
        match node:
            case ast.Attribute(value=ast.Name(id=name), attr="message", ctx=ast.Load()):
                if name == handler.name and not source.is_guarded(node):
                    # TensorFlow's errors still have a message, and `except Exception` sees them.
                    text = f"{source.builtin('str', node)}({name})"
                    source.edits.replace(node, f"getattr({name}, 'message', {text})")
                    source.fixed(node, _CODE, "exceptions have no .message", f"use str({name})")
