"""Why a question gets no answer."""

from physicsformer.core.errors import UserError


class Refusal(UserError):
    """The question was not understood, or the scene lacks what it needs."""
