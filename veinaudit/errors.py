"""The two ways in which input can be bad."""


class InputError(ValueError):
    """The user must fix something. The message names the cause, and the command exits with 2."""


class AcquisitionError(ValueError):
    """One image is unusable. It is counted as a failure to acquire, and the run goes on.

    The message is published as the reason, so it holds no path or subject.
    """
