"""Names a timed call by its function and its values, as in `rms_norm[liger,n=1024,bf16(1024)]`.

A name depends on no other call and on no line number. docs/benchmarks.md lists what goes into it.
"""

import argparse
import ast
import dataclasses
import dis
import enum
import functools
import inspect
import linecache
import numbers
import os
import re
import traceback
from collections.abc import Iterator, Mapping
from types import CodeType, FrameType, FunctionType, SimpleNamespace
from typing import Any

from ._checkout import Tree
from ._errors import PACKAGE_FOLDER
from ._sketches import arrays_in, is_array, signature_of
from ._test_errors import dtype_name

Named = tuple[str, Any]
_MOST_SHAPES = 4
_LARGEST_NUMBER = 2**40  # anything larger is an address
# These say how to measure or report, and not what.
_SETTING = re.compile(
    r"(.*_)?(warm_?ups?|reps?|repeats?|iters?|iterations|trials|runs|rounds|quantiles|label|unit|seed)"
    r"|verbose|overwrite|(print|show|save|plot|output).*|self|cls",
    re.IGNORECASE,
)
_COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)


@functools.cache
def _nodes_of(file: str) -> list[Any]:
    wanted = (ast.For, ast.While, ast.Lambda, ast.Call, *_COMPREHENSIONS)
    return [
        node for node in ast.walk(ast.parse("".join(linecache.getlines(file)))) if isinstance(node, wanted)
    ]


def _around(frame: FrameType, kinds: Any) -> list[Any]:
    """The outermost first."""
    nodes = _nodes_of(frame.f_code.co_filename)
    return [
        node for node in nodes if isinstance(node, kinds) and node.lineno <= frame.f_lineno <= node.end_lineno
    ]


def _names_in(node: ast.AST, context: type = ast.expr_context) -> list[str]:
    names = [one for one in ast.walk(node) if isinstance(one, ast.Name) and isinstance(one.ctx, context)]
    return [one.id for one in sorted(names, key=lambda one: (one.lineno, one.col_offset))]


def _swept_names(loop: Any) -> list[str]:
    """Without positions in a list, which move when a size is added."""
    if isinstance(loop, ast.While):
        return [name for name in _names_in(loop.test) if name in _names_in(loop, ast.Store)]
    if isinstance(loop, _COMPREHENSIONS):
        return [name for clause in loop.generators for name in _swept_names(clause)]
    source = ast.unparse(loop.iter)
    names = [] if source.startswith("range(len(") else _names_in(loop.target)
    return names[1:] if "enumerate(" in source and len(names) > 1 else names


def _swept_collections(frame: FrameType) -> Iterator[Any]:
    """What the loops around the frame's line go through, as `sizes` or `config["sizes"]`."""

    def look_up(node: ast.AST) -> Any:
        if isinstance(node, ast.Name):
            return frame.f_locals.get(node.id, frame.f_globals.get(node.id))
        if isinstance(node, ast.Attribute):
            return (_fields_of(look_up(node.value)) or {}).get(node.attr)
        if isinstance(node, ast.Subscript) and isinstance(node.slice, ast.Constant):
            return (_fields_of(look_up(node.value)) or {}).get(node.slice.value)
        return None

    def operands(node: ast.AST) -> list[ast.AST]:
        """Through `zip`, `sorted`, `tqdm` and the like."""
        if isinstance(node, ast.Call) and ast.unparse(node.func) != "range":
            return [one for argument in node.args for one in operands(argument)]
        return [node]

    for loop in _around(frame, (ast.For, *_COMPREHENSIONS)):
        for clause in getattr(loop, "generators", [loop]):
            for value in map(look_up, operands(clause.iter)):
                if isinstance(value, list | tuple | range) or (
                    is_array(value) and len(getattr(value, "shape", ())) == 1
                ):
                    yield value


def _literals_of(call: ast.Call, parameters: tuple[str, ...] = ()) -> Iterator[Named]:
    given = [(parameters[i] if i < len(parameters) else "", value) for i, value in enumerate(call.args)]
    for name, value in given + [(keyword.arg or "", keyword.value) for keyword in call.keywords]:
        if isinstance(value, ast.Constant):
            yield name, value.value


def _lambda_of(code: CodeType) -> ast.Lambda | None:
    def fits(node: ast.Lambda) -> bool:
        words = {one.attr for one in ast.walk(node) if isinstance(one, ast.Attribute)} | set(
            _names_in(node.body)
        )
        used = {*code.co_names, *code.co_freevars}
        return used <= words and all(value in code.co_consts for _, value in literals(node))

    def literals(node: ast.Lambda) -> Iterator[Named]:
        return _literals_of(node.body) if isinstance(node.body, ast.Call) else iter(())

    nodes = _nodes_of(code.co_filename)
    on_line = [node for node in nodes if isinstance(node, ast.Lambda) and node.lineno == code.co_firstlineno]
    return min(
        filter(fits, on_line),
        key=lambda node: len(ast.dump(node.body)),
        default=on_line[0] if on_line else None,
    )


def _cells_of(function: FunctionType) -> dict[str, Any]:
    cells = zip(function.__code__.co_freevars, function.__closure__ or (), strict=True)
    return {name: cell.cell_contents for name, cell in cells if " empty>" not in repr(cell)}


def _fields_of(value: Any) -> Mapping[Any, Any] | None:
    if isinstance(value, argparse.Namespace | SimpleNamespace):
        return vars(value)
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return {field.name: getattr(value, field.name, None) for field in dataclasses.fields(value)}
    if isinstance(value, tuple) and hasattr(value, "_fields"):
        return dict(zip(value._fields, value, strict=True))
    return value if isinstance(value, Mapping) else None


def _is_of_this_run(value: Any) -> bool:
    """A float with all of its digits was measured, or worked out from values that the name has already."""
    if isinstance(value, float):
        return float(f"{value:.9g}") != value
    return type(value) is int and value == os.getpid()


class CallName:
    def __init__(self, tree: Tree) -> None:
        self.arrays: list[Any] = []
        self._tree = tree
        self._words: dict[str, None] = {}
        self._script_files: set[str] = set()
        self._sweeps: list[Any] = []

    def text(self, label: str) -> str:
        shapes = list(dict.fromkeys(map(signature_of, self.arrays)))[:_MOST_SHAPES]
        values = ",".join([*self._words, *shapes])
        return label + (f"[{values}]" if values else "")

    def add_value(self, name: str, value: Any, swept: bool = False, depth: int = 2) -> None:
        """Of a value that is not swept, only what is plainly a setting of the call counts."""
        if any(value is one for one in self._sweeps):
            return  # its loop gives the item that counts, and adding another must not change the name
        if is_array(value) and getattr(value, "shape", ()) != ():
            self.arrays.append(value)
        elif not swept and (_SETTING.fullmatch(name) or _is_of_this_run(value)):
            return
        elif (word := self._word_for(name, value)) is not None:
            self._words.update({word: None} if word else {})
        elif swept and depth > 0 and (fields := _fields_of(value)) is not None:
            for key, item in fields.items():
                if not _SETTING.fullmatch(str(key)):
                    self.add_value(str(key), item, swept, depth - 1)
        elif swept and depth > 0 and isinstance(value, tuple | list):
            for item in value[:16]:
                self.add_value(name, item, swept, depth - 1)
        elif swept and value is not None:
            self._words[getattr(value, "__name__", type(value).__name__).strip("<>")] = None
        else:
            self.arrays += arrays_in(value)

    def _word_for(self, name: str, value: Any) -> str | None:
        """None for what is no plain value, and empty for one that would differ from run to run."""
        prefix = f"{name}=" if name else ""
        if isinstance(value, enum.Enum):
            return str(value.name)
        if isinstance(value, str):
            is_path = os.path.isabs(value) or self._tree.top in value
            return "" if is_path or len(value) > 80 else re.sub(r"[,=*?\[\]\s]+", "_", value)
        if isinstance(value, numbers.Real):
            return "" if isinstance(value, int) and abs(value) >= _LARGEST_NUMBER else f"{prefix}{value}"
        if type(value).__name__.lower().endswith("dtype"):
            return dtype_name(str(value))
        if isinstance(value, type) and value.__module__ == "numpy":
            return dtype_name(value.__name__)
        if isinstance(value, tuple) and not hasattr(value, "_fields") and 0 < len(value) <= 8:
            return prefix + "x".join(map(str, value)) if all(type(item) is int for item in value) else None
        return None

    def _is_own(self, frame: FrameType | None) -> bool:
        file = frame.f_code.co_filename if frame else "<none>"
        return not file.startswith("<") and self._tree.place_of(os.path.abspath(file)) is not None

    def add_stack(self) -> None:
        frames = [frame for frame, _ in traceback.walk_stack(None) if self._is_own(frame)]
        self._sweeps = [one for frame in frames for one in _swept_collections(frame)]
        for frame in reversed(frames):
            self._script_files.add(frame.f_code.co_filename)
            self._add_arguments(frame)
            for loop in _around(frame, (ast.For, ast.While, *_COMPREHENSIONS)):
                for name in _swept_names(loop):
                    if name in frame.f_locals and name.strip("_"):
                        self.add_value(name, frame.f_locals[name], swept=True)

    def _add_arguments(self, frame: FrameType) -> None:
        code, caller = frame.f_code, frame.f_back
        parameters = code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]
        if caller is None or os.path.dirname(caller.f_code.co_filename) == PACKAGE_FOLDER:
            return
        if not self._is_own(caller):  # a library sweeps it, as perf_report does
            for name in parameters:
                self.add_value(name, frame.f_locals.get(name))
            return
        calls = [
            c for c in _around(caller, ast.Call) if ast.unparse(c.func).rpartition(".")[2] == code.co_name
        ]
        # Several on one line cannot be told apart by their text, so the values that arrived stand for it.
        is_method = parameters[:1] in (("self",), ("cls",))
        for name in dict.fromkeys(name for c in calls for name, _ in _literals_of(c, parameters[is_method:])):
            self.add_value(name, frame.f_locals.get(name))

    def add_function(self, function: Any, depth: int = 3) -> str:
        """Adds what it uses, and gives its name."""
        if isinstance(function, functools.partial):
            self.add_arguments(function.args, function.keywords)
            return self.add_function(function.func, depth)
        if not isinstance(function, FunctionType):
            owner = getattr(function, "__self__", None)
            self.arrays += arrays_in(owner)
            return str(getattr(function, "__name__", type(function).__name__))
        code = function.__code__
        name = ".".join(function.__qualname__.replace(".<locals>", "").split(".")[-2:])
        if depth == 0 or code.co_filename not in self._script_files:
            return name
        stored = {
            one.argval for one in dis.get_instructions(code) if one.opname in ("STORE_DEREF", "STORE_GLOBAL")
        }
        cells = _cells_of(function)
        defaults = {
            key: one.default
            for key, one in inspect.signature(function, follow_wrapped=False).parameters.items()
        }
        used = {key: function.__globals__[key] for key in code.co_names if key in function.__globals__}
        node = _lambda_of(code) if code.co_name == "<lambda>" else None
        labels = {}
        for key, value in (defaults | cells | used).items():
            if callable(value) and value is not inspect.Parameter.empty and not isinstance(value, type):
                labels[key] = self.add_function(value, depth - 1)
            elif key in used and node is None:  # a named function's constants may be the very code under test
                self.arrays += arrays_in(value) if is_array(value) else []
            elif key not in stored:
                self.add_value(key, value)
        return name if node is None else self._add_expression(node.body, labels)

    def add_statement(self, statements: list[ast.stmt], scope: dict[str, Any]) -> str:
        """The same for source text that runs in `scope`."""
        block = ast.Module(statements, [])
        labels = {}
        for key in dict.fromkeys(name for name in _names_in(block, ast.Load) if name in scope):
            if callable(scope[key]) and not isinstance(scope[key], type):
                labels[key] = self.add_function(scope[key])
            else:
                self.add_value(key, scope[key])
        return self._add_expression(
            getattr(statements[0], "value", block) if len(statements) == 1 else block, labels
        )

    def _add_expression(self, node: ast.AST, labels: dict[str, str]) -> str:
        """`labels` has the names of the functions that variables hold."""
        if not isinstance(node, ast.Call):
            return re.sub(r"[,=*?\[\]\n]", "_", ast.unparse(node))[:60]
        for key, value in _literals_of(node):
            self.add_value(key, value)
        callee = re.sub(r"\(.*\)|\[.*\]", "", ast.unparse(node.func))
        return labels.get(callee, callee)

    def forget_words(self) -> None:
        self._words.clear()

    def add_arguments(self, arguments: tuple[Any, ...], keywords: Mapping[str, Any]) -> None:
        for name, value in [*(("", value) for value in arguments), *keywords.items()]:
            self.add_value(name, value)
