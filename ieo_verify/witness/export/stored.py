"""How a saved separation gets its tensors and networks back. Needs only torch."""

from __future__ import annotations

import base64
import zlib
from collections.abc import Callable, Mapping
from typing import Any

import torch
from torch import Tensor, nn


def unpacked(text: str) -> bytearray:
    return bytearray(zlib.decompress(base64.b64decode(text)))


def tensor_from(text: str, stored: torch.dtype, dtype: torch.dtype, shape: list[int]) -> Tensor:
    return torch.frombuffer(unpacked(text), dtype=stored).to(dtype).reshape(shape)


def with_weights(layer: nn.Module, weights: Mapping[str, Tensor]) -> nn.Module:
    layer.load_state_dict(weights, assign=True)
    return layer.eval()


class Assembled(nn.Module):
    """A network made from the code of its `forward` method and the parts that this code names."""

    def __init__(self, code: Callable[..., Any], parts: Mapping[str, Any]) -> None:
        super().__init__()
        self.code = code
        for path, part in parts.items():
            owner: nn.Module = self
            *parents, name = path.split(".")
            for parent in parents:
                if not hasattr(owner, parent):
                    owner.add_module(parent, nn.Module())
                owner = getattr(owner, parent)
            is_constant = isinstance(part, Tensor) and not isinstance(part, nn.Parameter)
            owner.register_buffer(name, part) if is_constant else setattr(owner, name, part)

    def forward(self, x: Tensor) -> Any:
        return self.code(self, x)


class Recorded(nn.Module):
    """The operations that a network ran on one input, run again on each input of a batch."""

    def __init__(self, operations: nn.Module, dtype: torch.dtype) -> None:
        super().__init__()
        self.operations, self.dtype = operations, dtype

    def forward(self, x: Tensor) -> Tensor:
        return torch.cat([self.operations(row[None]) for row in x.to(self.dtype).contiguous()])
