"""The errors that users can act on. Each message names the cause and the remedy."""


class GwcNetError(Exception):
    """The command line prints these without a traceback; the node logs them."""


class InputError(GwcNetError, ValueError):
    """Images, a calibration or a data file that cannot be used."""


class SettingError(GwcNetError, ValueError):
    """A setting or recipe value that is unknown or out of range."""


class ModelError(GwcNetError):
    """A model that is missing, damaged or from a newer release."""


class BackendError(GwcNetError):
    """A back end that is not installed, or that failed."""


class Interrupted(GwcNetError):
    """Slow work, such as an engine build or training, was stopped on request."""
