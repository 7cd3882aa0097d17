"""Which Python a single file can be."""

import ast
import io
import re
import sys
import tokenize
import warnings
from dataclasses import dataclass
from pathlib import Path

PORTED_MARK = "# Ported from Python 2: this file is Python 3."
_AT_PYTHON2 = re.compile("Missing parentheses|leading zeros|multiple exception|inconsistent use")
_EXCEPT_WITH_A_COMMA = re.compile(r"(?m)^[ \t]*except\b(\s*\(.*\))?[^(:\n]*,")
_PYTHON3_NODES = (
    ast.JoinedStr,
    ast.AnnAssign,
    ast.NamedExpr,
    ast.Nonlocal,
    ast.YieldFrom,
    ast.AsyncFunctionDef,
    ast.MatMult,
    ast.Match,
)


@dataclass(frozen=True)
class Evidence:
    """The place that makes a program Python 2."""

    path: Path
    line: int
    reason: str

    def __str__(self) -> str:
        return f"{self.path}:{self.line} parses only as Python 2 ({self.reason})"


def decode(data: bytes) -> str:
    """The text of a source file. Python 2 let stray bytes pass, most often in comments."""
    head = data.removeprefix(b"\xef\xbb\xbf").decode("ascii", "ignore").encode()
    encoding, _ = tokenize.detect_encoding(io.BytesIO(head).readline)
    return data.decode(encoding, "backslashreplace").removeprefix("\ufeff")


def parse(text: str, path: str | Path = "<source>") -> ast.Module:
    """Parse as Python 3, quietly. An undecodable byte stands as one byte, so columns hold."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        try:
            text = text.encode("utf-8", "replace").decode()
            _refuse_except_with_a_comma(text, str(path))
            return ast.parse(text, str(path))
        except (SyntaxError, ValueError) as error:
            if getattr(error, "filename", None):
                raise
            raise SyntaxError(error.args[0], (str(path), 1, 1, "")) from None  # Null bytes.


def _refuse_except_with_a_comma(text: str, path: str) -> None:
    """Python 3.14 accepts Python 2's `except Error, name:`, with another meaning."""
    if sys.version_info >= (3, 14) and re.search(r"\bexcept\b.*,", text):
        try:
            ast.parse(text, path, feature_version=(3, 13))
        except SyntaxError as error:
            if error.msg.startswith("except expressions without parentheses"):
                line = _EXCEPT_WITH_A_COMMA.search(text)
                number = text.count("\n", 0, line.end()) + 1 if line else error.lineno
                message = "multiple exception types must be parenthesized"
                raise SyntaxError(message, (path, number, 1, "")) from None


def parse_either(text: str, path: Path) -> tuple[ast.Module, Evidence | None]:
    """Parse Python 3 or Python 2, and say if only the latter would do."""
    try:
        return parse(text, path), None
    except SyntaxError as error:
        from tf1_queues.legacy.python2.syntax import convert_syntax

        try:
            converted = convert_syntax(text, path)
            tree = parse(converted.text, path)
        except SyntaxError as python2_error:
            # If Python 3 stopped at Python 2's syntax, the real mistake lies further on.
            further = (python2_error.lineno or 0) > (error.lineno or 0)
            raise (python2_error if further and _AT_PYTHON2.match(error.msg) else error) from None
        if not converted.changes:
            raise
        refused = error.lineno or 0
        line, reason = min(converted.changes, key=lambda change: abs(change[0] - refused))
        return tree, Evidence(path, line, reason)


def future_features(text: str) -> set[str]:
    imports = re.findall(r"(?m)^from\s+__future__\s+import\s*(\([^)]*\)|(?:.*\\\r?\n)*.*)", text)
    return set(re.findall(r"\w+", re.sub(r"#.*", "", "\n".join(imports))))


def is_python3_only(tree: ast.Module, text: str) -> bool:
    """Whether the file uses syntax that Python 2 lacked, so never had Python 2's meaning."""
    if PORTED_MARK in text:
        return True
    print_is_statement = "print_function" not in future_features(text)
    for node in ast.walk(tree):
        match node:
            case ast.Call(func=ast.Name(id="print")) if print_is_statement:
                if node.keywords or any(isinstance(arg, ast.Starred) for arg in node.args):
                    return True
            case ast.Tuple(elts=items) | ast.List(elts=items):
                if any(isinstance(item, ast.Starred) for item in items):
                    return True
            case ast.arguments() if node.kwonlyargs or node.posonlyargs:
                return True
            case ast.arg(annotation=hint) | ast.FunctionDef(returns=hint) if hint:
                return True
            case ast.ClassDef(keywords=[_, *_]) | ast.Raise(cause=ast.expr()):
                return True
            case _ if isinstance(node, _PYTHON3_NODES):
                return True
    return False
