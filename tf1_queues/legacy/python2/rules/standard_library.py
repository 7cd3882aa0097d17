"""Modules and names that Python 3 moved."""

import ast

from tf1_queues.legacy.python2 import helpers
from tf1_queues.legacy.python2.editing.imports import import_statement
from tf1_queues.legacy.python2.editing.names import bound_name
from tf1_queues.legacy.python2.editing.renaming import Replacement, rename
from tf1_queues.legacy.python2.editing.source import Source
from tf1_queues.legacy.python2.program import module_file

MOVED_MODULES = {
    "__builtin__": "builtins",
    "BaseHTTPServer": "http.server",
    "commands": "subprocess",
    "ConfigParser": "configparser",
    "Cookie": "http.cookies",
    "cookielib": "http.cookiejar",
    "copy_reg": "copyreg",
    "cPickle": "pickle",
    "cStringIO": "io",
    "htmlentitydefs": "html.entities",
    "HTMLParser": "html.parser",
    "httplib": "http.client",
    "Queue": "queue",
    "SimpleHTTPServer": "http.server",
    "SocketServer": "socketserver",
    "StringIO": "io",
    "thread": "_thread",
    "tkFileDialog": "tkinter.filedialog",
    "Tkinter": "tkinter",
    "tkMessageBox": "tkinter.messagebox",
    "ttk": "tkinter.ttk",
    "urllib2": "urllib.request",
    "urlparse": "urllib.parse",
    "UserDict": "collections",
    "UserList": "collections",
    "xmlrpclib": "xmlrpc.client",
    **{name: f"PIL.{name}" for name in ("Image", "ImageDraw", "ImageFilter", "ImageFont")},
}
_URL_PARSING = ("quote", "quote_plus", "unquote", "unquote_plus", "urlencode")
_URL_REQUESTS = ("urlopen", "urlretrieve", "urlcleanup", "pathname2url", "url2pathname")
_TYPES = {"Int": "int", "Long": "int", "Float": "float", "Boolean": "bool", "List": "list"}
_TYPES |= {"Tuple": "tuple", "Dict": "dict", "String": "str", "Unicode": "str"}
MOVED_NAMES: dict[str, Replacement] = {
    "StringIO.StringIO": helpers.OldStringIO,
    "cStringIO.StringIO": helpers.OldStringIO,
    "itertools.izip": "builtins.zip",
    "itertools.imap": "builtins.map",
    "itertools.ifilter": "builtins.filter",
    "itertools.izip_longest": "itertools.zip_longest",
    "itertools.ifilterfalse": "itertools.filterfalse",
    "operator.div": helpers.old_div,
    "os.getcwdu": "os.getcwd",
    "sets.Set": "builtins.set",
    "string.atoi": "builtins.int",
    "string.atof": "builtins.float",
    "string.letters": "string.ascii_letters",
    "string.lowercase": "string.ascii_lowercase",
    "string.uppercase": "string.ascii_uppercase",
    "sys.maxint": "sys.maxsize",
    **{f"types.{old}Type": f"builtins.{new}" for old, new in _TYPES.items()},
    **{f"urllib.{name}": f"urllib.parse.{name}" for name in _URL_PARSING},
    **{f"urllib.{name}": f"urllib.request.{name}" for name in _URL_REQUESTS},
}
_CODE = "python2-module"


def apply(source: Source) -> None:
    names = source.names
    folders = (source.path.parent, *source.setting.search_path)
    imported = {names.imported(alias).partition(".")[0] for alias in names.nodes(ast.alias)}
    # The user may have a `commands.py` or a `thread.py` of their own.
    own = {name for name in imported & {*MOVED_MODULES, "sets"} if _is_in(folders, name)}
    table = {old: new for old, new in MOVED_NAMES.items() if old.partition(".")[0] not in own}
    rename(source, table, _CODE, "left with Python 2")
    for alias in names.nodes(ast.alias):
        old, _, name = names.imported(alias).partition(".")
        if old not in MOVED_MODULES or old in own or alias in source.imports:
            continue
        if source.is_guarded(alias):
            continue
        new = MOVED_MODULES[old]
        if name:
            source.imports.change(alias, import_statement(f"{new}.{name}", bound_name(alias)))
        elif _is_still_used(source, alias):
            source.imports.change(alias, import_statement(new, bound_name(alias), as_module=True))
        else:
            source.imports.change(alias)
        source.fixed(alias, _CODE, f"the module {old} left with Python 2", f"use {new}")


def _is_in(folders: tuple, name: str) -> bool:
    return any(module_file(folder, name) for folder in folders)


def _is_still_used(source: Source, alias: ast.alias) -> bool:
    """False once every use has been pointed elsewhere."""
    uses = source.names.uses(alias, bound_name(alias))
    return not uses or any(
        source.names.dotted(source.names.parent(use)) not in MOVED_NAMES for use in uses
    )
