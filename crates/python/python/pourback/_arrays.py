"""What a file of named arrays holds."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any


class Arrays(dict[str, Any]):
    """Arrays by name, with all else that their file says. `read` gives one, and `write` takes one.

    Attributes:
        metadata: Free text that belongs to the whole file.
        feature_names: By array, usually a name for each position along its last axis.
        time_zones: By array, the zone in which its datetimes are shown. They are in UTC regardless.
        binary: The names of the ragged arrays of `uint8` in which each row is one string of bytes.
    """

    def __init__(
        self,
        arrays: Mapping[str, Any] | Iterable[tuple[str, Any]] = (),
        *,
        metadata: Mapping[str, str] | None = None,
        feature_names: Mapping[str, Sequence[str]] | None = None,
        time_zones: Mapping[str, str] | None = None,
        binary: Iterable[str] = (),
    ) -> None:
        super().__init__(arrays)
        self.metadata = dict(metadata or {})
        self.feature_names = dict(feature_names or {})
        self.time_zones = dict(time_zones or {})
        self.binary = set(binary)

    def copy(self) -> "Arrays":
        """The same arrays, which are not copied, with the same metadata."""
        return Arrays(self, **vars(self))
