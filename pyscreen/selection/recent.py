"""A bounded memory of what was worked out for each support."""

from collections import OrderedDict
from collections.abc import Callable

from pyscreen.selection.candidates import Support


class Recent[Kept]:
    """What `make` gave for the supports that were last asked for, within a budget of columns."""

    def __init__(self, most_columns: int) -> None:
        self.most_columns = most_columns
        self.kept: OrderedDict[frozenset[int], Kept] = OrderedDict()
        self.latest: Kept | None = None
        self._asked: Support | None = None

    def get(self, support: Support, make: Callable[[Support], Kept]) -> Kept:
        if support == self._asked and self.latest is not None:
            return self.latest
        key = frozenset(support)
        if key in self.kept:
            self.kept.move_to_end(key)
        else:
            self.kept[key] = make(support)
            if len(self.kept) > max(self.most_columns // (len(support) + 1), 3):
                self.kept.popitem(last=False)
        self._asked, self.latest = support, self.kept[key]
        return self.latest
