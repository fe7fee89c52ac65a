"""How a call fails. Each message names the cause."""

import os
import sys
import warnings

import grpc


class FreshetError(Exception):
    """A call that failed."""


class BadInput(FreshetError, ValueError):
    """The request is wrong, and would fail again."""


class UnknownName(FreshetError):
    """A source, service, feature, index or scorer is not defined."""


class TooLarge(FreshetError):
    """The request is past a limit."""


class TryAgain(FreshetError):
    """No answer came in time. An append may have happened, so repeat it only if its events have ids."""


class NotAllowed(FreshetError):
    """The token is absent or unknown, or lacks the right."""


class FreshetWarning(UserWarning):
    """A result lacks something, such as events that its topics no longer have."""


_BY_CODE: dict[grpc.StatusCode, type[FreshetError]] = {
    grpc.StatusCode.INVALID_ARGUMENT: BadInput,
    grpc.StatusCode.ALREADY_EXISTS: BadInput,
    grpc.StatusCode.NOT_FOUND: UnknownName,
    grpc.StatusCode.RESOURCE_EXHAUSTED: TooLarge,
    grpc.StatusCode.UNAVAILABLE: TryAgain,
    grpc.StatusCode.DEADLINE_EXCEEDED: TryAgain,
    grpc.StatusCode.UNAUTHENTICATED: NotAllowed,
    grpc.StatusCode.PERMISSION_DENIED: NotAllowed,
}


def _error_of(failure: grpc.RpcError, address: str) -> FreshetError:
    kind = _BY_CODE.get(failure.code(), FreshetError)
    detail = failure.details() or failure.code().name
    if failure.code() == grpc.StatusCode.UNIMPLEMENTED:
        detail += "; is it the gRPC port of a Freshet as new as this package?"
    elif "failed to connect" in detail:
        detail += "; is that Freshet's gRPC port, and does it want TLS?"
    return kind(f"{address}: {detail}" if kind in (TryAgain, FreshetError) else detail)


def _warn(message: str) -> None:
    """Warns at the line of the caller's own code."""
    level, frame = 1, sys._getframe()
    while frame.f_back and frame.f_code.co_filename.startswith(os.path.dirname(__file__)):
        level, frame = level + 1, frame.f_back
    warnings.warn(message, FreshetWarning, stacklevel=level)
