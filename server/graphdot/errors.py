"""The failures that GraphDot reports to its user. Each message is one line that names the cause."""


class GraphDotError(Exception):
    """The base of every error that GraphDot raises on purpose."""


class UnreadableFile(GraphDotError):
    """A source that cannot be read as a graph."""


class FileChanged(UnreadableFile):
    """A file that is no longer as it was when its model was loaded."""


class NotAGraph(UnreadableFile):
    """A sound text file that holds something else, or nothing."""


class InvalidGraph(GraphDotError, ValueError):
    """A graph whose structure forbids what was asked: an unknown input, or a cycle."""


class InvalidOption(GraphDotError, ValueError):
    """An unknown option, or a bad value for one."""


class NodeNotFound(GraphDotError, LookupError):
    """A name or an index that selects no node."""


class Refused(GraphDotError):
    """An edit that would break the model, or that cannot be made in full."""


class Cancelled(GraphDotError):
    """Work that was abandoned because its result is no longer wanted."""


class OutputExists(GraphDotError):
    """A file that would have to be replaced, which was not asked for."""
