"""Real objects and compiled programs as Python source that needs only torch."""

from __future__ import annotations

import array
import ast
import base64
import copy
import dataclasses
import functools
import inspect
import math
import re
import textwrap
import zlib
from collections import Counter
from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor, fx, nn

from ..loading.classifiers import Opaque
from ..targets import networks, open_functions, tables, training
from ..targets.binding import GuardedFunction
from ..targets.surgery import traced
from ..tensors import columns, operations, sets
from ..tensors.compiler import Program
from . import stored

PORTABLE = (columns, operations, sets, networks, training, open_functions, tables, stored)
"""The modules whose definitions a saved file may copy. No two of them define the same name."""

_LITERAL = 64  # tensors with more entries are packed
_FORMATS = {torch.float32: "f", torch.float64: "d", torch.int64: "q"}


class Unsavable(Exception):
    """What a file that needs only torch cannot hold."""


class Speller:
    """Gives an expression for a value. What that refers to collects in `data` and `definitions`."""

    def __init__(self, probe: Tensor) -> None:
        self.probe = probe
        self.data: list[str] = []
        self.definitions: list[str] = []
        self._names: dict[int, tuple[Any, str]] = {}
        self._packed: dict[bytes, str] = {}
        self._counts: Counter[str] = Counter()

    def __call__(self, value: Any) -> str:
        if id(value) in self._names:
            return self._names[id(value)][1]
        match value:
            case float() if not math.isfinite(value):
                return f"float({str(value)!r})"
            case None | bool() | int() | float() | str() | torch.dtype():
                return repr(value)
            case torch.device():
                return '"cpu"'
            case list():
                return f"[{', '.join(map(self, value))}]"
            case tuple():
                return f"({', '.join(map(self, value))}{',' * (len(value) == 1)})"
            case dict():
                return f"{{{', '.join(f'{self(k)}: {self(v)}' for k, v in value.items())}}}"
            case Tensor():
                return self._tensor(value.detach().cpu())
            case GuardedFunction():
                return self(value.code)
            case Program():
                return self.program(value, self._fresh("condition"))
            case nn.Module():
                return self._named("network", value, self._network(value))
            case functools.partial():
                given = [*map(self, (value.func, *value.args)), *self._keywords(value.keywords)]
                return f"functools.partial({', '.join(given)})"
        if _is_portable(type(value)) and dataclasses.is_dataclass(value):
            fields = {each.name: getattr(value, each.name) for each in dataclasses.fields(value)}
            kind = type(value).__name__
            return self._named(kind.lower(), value, f"{kind}({', '.join(self._keywords(fields))})")
        name = getattr(value, "__name__", type(value).__name__)
        if _is_portable(value):
            return str(name)
        if getattr(torch, name, None) is value:
            return f"torch.{name}"
        raise Unsavable(f"`{name}` is the target's own code")

    def program(self, program: Program, name: str) -> str:
        """Define the program as a function of its parameters, in order."""
        slots = {0: "slack"}
        for symbol, slot in program.parameters:
            slots[slot] = f"{re.sub(r'[^A-Za-z_]', '', symbol.name) or 'value'}_{len(slots)}"
        lines = [f"def {name}({', '.join([*list(slots.values())[1:], 'slack=0.0'])}):"]

        def read(slot: int) -> str:
            return slots.get(slot) or self(program.constants[slot])

        for step, (slot, function, reads) in enumerate(program.instructions, 1):
            call = functools.partial(function)  # which unwraps one
            given = [*map(self, call.args), *map(read, reads), *self._keywords(call.keywords)]
            lines.append(f"    v{step} = {self(call.func)}({', '.join(given)})")
            slots[slot] = f"v{step}"
        lines.append(f"    return [{', '.join(map(read, program.results))}]")
        self.definitions.append("\n".join(lines))
        self._names[id(program)] = program, name
        return name

    def _keywords(self, keywords: dict[str, Any]) -> list[str]:
        return [f"{key}={self(value)}" for key, value in keywords.items()]

    def _fresh(self, kind: str) -> str:
        self._counts[kind] += 1
        return f"{kind}{self._counts[kind]}"

    def _named(self, kind: str, value: Any, expression: str) -> str:
        name = self._fresh(kind)
        self.definitions.append(f"{name} = {expression}")
        self._names[id(value)] = value, name
        return name

    def _pack(self, content: bytes) -> str:
        if content not in self._packed:
            self._packed[content] = name = self._fresh("PACKED")
            text = base64.b64encode(zlib.compress(content, 1)).decode()
            self.data.append(f'{name} = "{text}"')
        return self._packed[content]

    def _tensor(self, tensor: Tensor) -> str:
        if not tensor.numel():
            return f"torch.zeros({list(tensor.shape)}, dtype={tensor.dtype})"
        if tensor.numel() <= _LITERAL:
            return f"torch.tensor({self(tensor.tolist())}, dtype={tensor.dtype})"
        kept = torch.int64
        if tensor.is_floating_point():
            kept = torch.float32 if (tensor.float() == tensor).all() else torch.float64
        content = array.array(_FORMATS[kept], tensor.to(kept).flatten().tolist()).tobytes()
        return f"tensor_from({self._pack(content)}, {kept}, {tensor.dtype}, {list(tensor.shape)})"

    def _network(self, network: nn.Module) -> str:
        """Readable source where the network allows it, and otherwise a recording."""
        if any(isinstance(layer, Opaque) for layer in network.modules()):
            raise Unsavable("the model is the target's own code")
        hooked = any(m._forward_hooks or m._forward_pre_hooks for m in network.modules())
        try:
            if not hooked:
                return self._readable(network)
        except Unsavable:
            pass
        from torch.fx.experimental.proxy_tensor import make_fx

        wrapped = networks.Scores(copy.deepcopy(network).cpu()).eval()
        probe = networks.fitted(wrapped, self.probe.cpu()).clone(
            memory_format=torch.contiguous_format
        )
        try:
            with torch.no_grad():
                graph = make_fx(wrapped, _error_on_data_dependent_ops=False)(probe)
        except Exception as error:  # tracing runs the user's code, and can raise anything
            raise Unsavable(f"the network cannot be traced ({type(error).__name__})") from error
        return f"Recorded({self._assembled(graph)}, {probe.dtype})"

    def _readable(self, network: nn.Module) -> str:
        if type(network) is nn.Sequential:
            layers = "".join(f"    {self._layer(layer)},\n" for layer in network)
            return f"nn.Sequential(\n{layers}).eval()"
        if type(network) is networks.Scores:
            return f"Scores({self(network.network)})"
        if type(network) is tables.Cells:
            return f"Cells({self(network.edges)})"
        if type(network).__module__.startswith("torch.nn.") and not list(network.children()):
            return self._standard(network)
        graph = traced(network)
        if graph is None:
            raise Unsavable("the network's code branches on its input")
        return self._assembled(graph)

    def _layer(self, layer: nn.Module) -> str:
        is_leaf = type(layer) is networks.Scores or not list(layer.children())
        return (
            self._readable(layer) if is_leaf and "torch" in type(layer).__module__ else self(layer)
        )

    def _standard(self, layer: nn.Module) -> str:
        weights = dict(layer.state_dict())
        # The text of a standard layer is its constructor call, except that it leaves strings bare.
        text = "nn." + re.sub(r"(?<==)(?!True|False|None)([a-z]+)\b", r"'\1'", repr(layer))
        try:
            with torch.device("meta"):
                rebuilt = eval(text, {"nn": nn, "__builtins__": {}})
        except Exception as error:  # any layer whose text is no call
            raise Unsavable(text) from error
        if repr(rebuilt) != repr(layer) or rebuilt.state_dict().keys() != weights.keys():
            raise Unsavable(text)
        return f"with_weights({text}, {self(weights)})" if weights else f"{text}.eval()"

    def _part(self, part: Any) -> str:
        if isinstance(part, nn.Parameter):
            return f"nn.Parameter({self(part)}, False)"
        return self._layer(part) if isinstance(part, nn.Module) else self(part)

    def _assembled(self, graph: fx.GraphModule) -> str:
        code = graph.graph.python_code("self")
        source = re.sub(r";  \w+( = \w+)* = None", "", code.src).strip()
        source = re.sub(r"(?<![\w.'\"])(?=device\(type=|(inf|nan)\b(?! =))", "torch.", source)
        function = ast.parse(source).body
        local = {
            n.id
            for n in ast.walk(function[-1])
            if isinstance(n, ast.Name) and type(n.ctx) is ast.Store
        }
        outside = _names(function) - local - {"self", "torch", "getattr"}
        arguments = [node.target for node in graph.graph.nodes if node.op == "placeholder"]
        if len(function) != 1 or len(arguments) != 1 or outside - set(arguments):
            raise Unsavable("the network's code needs more than torch")
        used = [str(n.target) for n in graph.graph.nodes if n.op in ("call_module", "get_attr")]
        parts = {path: functools.reduce(getattr, path.split("."), graph) for path in used}
        spelt = "".join(f"    {path!r}: {self._part(part)},\n" for path, part in parts.items())
        name = self._fresh("code")
        self.definitions.append(source.replace("def forward(", f"def {name}(", 1))
        return f"Assembled({name}, {{\n{spelt}}}).eval()"


def _is_portable(value: Any) -> bool:
    name = getattr(value, "__name__", "")
    home = inspect.getmodule(value) if callable(value) else None
    return home in PORTABLE and getattr(home, name, None) is value


def _names(nodes: Iterable[ast.AST]) -> set[str]:
    return {each.id for node in nodes for each in ast.walk(node) if isinstance(each, ast.Name)}


def support(source: str) -> tuple[list[str], list[str]]:
    """The imports and the definitions of the portable modules that this source needs."""
    imports = {"functools": "import functools"}
    definitions: dict[str, tuple[str, ast.stmt]] = {}
    for module in PORTABLE:
        text = inspect.getsource(module)
        for node in ast.parse(text).body:
            match node:
                case ast.Import(names):
                    imports |= {each.name: f"import {each.name}" for each in names}
                case ast.ImportFrom(origin, names, 0):
                    imports |= {each.name: f"from {origin} import {each.name}" for each in names}
                case ast.FunctionDef(name) | ast.ClassDef(name) | ast.AnnAssign(ast.Name(name)):
                    start = min(n.lineno for n in [node, *getattr(node, "decorator_list", [])])
                    lines = text.splitlines()[start - 1 : node.end_lineno]
                    definitions[name] = textwrap.dedent("\n".join(lines)), node
    needed: set[str] = set()
    waiting = _names([ast.parse(source)])
    while waiting:
        needed |= waiting
        waiting = _names(definitions[name][1] for name in waiting if name in definitions) - needed
    wanted = sorted((line for name, line in imports.items() if name in needed), key=_import_order)
    return wanted, [text for name, (text, _) in definitions.items() if name in needed]


def _import_order(line: str) -> tuple[bool, bool, str]:
    return "torch" in line, line.startswith("from"), line
