"""Importing this module fails, with advice, where PyTorch is not installed."""

from ..core.errors import Diagnostic, InputError


class TorchMissing(InputError, ImportError):
    """Bad input to the command line, and a failed import to Python."""


try:
    import torch  # noqa: F401
except ImportError as error:
    _HINT = "install the torch extra: pip install 'ieo_verify[torch]', or pip install torch"
    raise TorchMissing(Diagnostic(f"this needs PyTorch ({error})", hint=_HINT)) from error
