"""What a test's source says of a comparison: its name, and whether its failure would fail the test."""

import ast
import functools
import hashlib
import inspect
import linecache
import os
import re
import traceback
from collections.abc import Callable
from typing import Any

from ._test_tolerances import TOLERANCE_NAME

_FAILING_CALL = re.compile(r"assert|fail|check|verify|compare|expect|close|append|exit", re.IGNORECASE)


class _WithoutTolerances(ast.NodeTransformer):
    """So that a comparison keeps its name when its tolerance is edited."""

    def visit_Call(self, node: ast.Call) -> ast.AST:
        self.generic_visit(node)
        keywords = [one for one in node.keywords if not TOLERANCE_NAME.search(one.arg or "tol")]
        arguments = node.args[:2] + [one for one in node.args[2:] if not isinstance(one, ast.Constant)]
        return ast.Call(node.func, arguments, keywords)


@functools.cache
def _statements(file: str) -> list[ast.stmt]:
    return [
        node for node in ast.walk(ast.parse("".join(linecache.getlines(file)))) if isinstance(node, ast.stmt)
    ]


def _holds_line(node: Any, line: int) -> bool:
    return bool(node.lineno <= line <= node.end_lineno)


@functools.cache
def _around(file: str, line: int) -> list[Any]:
    """The outermost first. In `if a: b` on one line, that is the `if`."""
    around = [node for node in _statements(file) if _holds_line(node, line)]
    if len(around) > 1 and isinstance(outer := around[-2], ast.If) and _holds_line(outer.test, line):
        return around[:-1] if any(isinstance(node, ast.Call) for node in ast.walk(outer.test)) else around
    return around


@functools.cache
def expression_at(file: str, line: int) -> str:
    if not (around := _around(file, line)):
        return "a comparison"
    node = around[-1]
    text = ast.unparse(getattr(node, "test", None) or getattr(node, "value", None) or node)
    return ast.unparse(_WithoutTolerances().visit(ast.parse(text))).partition("\n")[0][:100]


def places_of(error: BaseException, is_own: Callable[[str], bool]) -> list[str]:
    """Of each own function that the error passed through: a digest, `+`, and its statement's number."""
    places = []
    for frame, line in traceback.walk_tb(error.__traceback__):
        file = frame.f_code.co_filename
        around = _around(file, line) if os.path.isabs(file) and file.endswith(".py") and is_own(file) else []
        if function := next((node for node in around if isinstance(node, ast.FunctionDef)), None):
            digest = hashlib.sha256("".join(map(ast.dump, function.body)).encode()).hexdigest()[:8]
            statements = [node for node in ast.walk(function) if isinstance(node, ast.stmt)]
            places.append(f"{digest}+{statements.index(around[-1])}")
    return places


def _may_fail(statements: list[ast.stmt]) -> bool:
    """What keeps a result for later counts too."""
    return any(
        isinstance(node, ast.Assert | ast.Raise)
        or (isinstance(node, ast.Call) and _FAILING_CALL.search(ast.unparse(node.func)))
        for statement in statements
        for node in ast.walk(statement)
    )


def _may_act(statements: list[ast.stmt]) -> bool:
    keeps = (ast.Return, ast.Assign, ast.AugAssign, ast.Break, ast.Continue)
    return _may_fail(statements) or any(isinstance(n, keeps) for one in statements for n in ast.walk(one))


def _is_only_printed(name: str, around: list[Any]) -> bool:
    function = next((node for node in around if isinstance(node, ast.FunctionDef)), None)
    if function is None or any(isinstance(node, ast.Global) for node in ast.walk(function)):
        return False

    def count_uses(within: ast.AST) -> int:
        names = (node for node in ast.walk(within) if isinstance(node, ast.Name))
        return sum(node.id == name and isinstance(node.ctx, ast.Load) for node in names)

    calls = (node for node in ast.walk(function) if isinstance(node, ast.Call))
    return count_uses(function) == sum(count_uses(one) for one in calls if ast.unparse(one.func) == "print")


@functools.cache
def is_ignored_at(file: str, line: int, returns_answer: bool) -> bool:
    """Whether the test goes on, with nothing kept, where the comparison there does not hold."""
    around = _around(file, line)
    for node in around:
        if isinstance(node, ast.Try) and any(_holds_line(one, line) for one in node.body):
            for handler in node.handlers:
                caught = ast.unparse(handler.type) if handler.type else "Exception"
                if re.search(r"AssertionError|\b(Base)?Exception", caught) and not _may_act(handler.body):
                    return True
    if not around or not returns_answer:
        return False
    node = around[-1]
    if isinstance(node, ast.Assert):
        return isinstance(node.test, ast.BoolOp) and isinstance(node.test.op, ast.Or)
    if isinstance(node, ast.If):
        return not _may_act(node.body + node.orelse)
    if isinstance(node, ast.Assign) and isinstance(target := node.targets[0], ast.Name):
        return _is_only_printed(target.id, around[:-1])
    if isinstance(node, ast.Expr) and isinstance(node.value, ast.Call):
        return not re.search("assert|append", ast.unparse(node.value.func), re.IGNORECASE) and (
            "close" in ast.unparse(node.value.func) or "equal" in ast.unparse(node.value.func)
        )
    return False


@functools.cache
def helper_can_fail(helper: Callable[..., Any]) -> bool:
    code = getattr(inspect.unwrap(helper), "__code__", None)
    if code is None:
        return True
    for node in _statements(code.co_filename):
        if isinstance(node, ast.FunctionDef) and node.name == code.co_name:
            returns = any(isinstance(one, ast.Return) and one.value for one in ast.walk(node))
            return returns or _may_fail(node.body)
    return True
