"""The numbers that parts keep in each node, and how those of several trees are merged."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from mcts.errors import InputError, unknown
from mcts.native.marks import compiled
from mcts.native.maths import larger, smaller
from mcts.search.tree import SLOT_FIELDS, Node
from mcts.support.origins import is_built_in

_RULES = _SUM, _MEAN, _MAX, _MIN = range(4)
_RULE_NAMES = dict(zip(("sum", "mean", "max", "min"), _RULES))
_RESERVED = {*SLOT_FIELDS, "position"}


class Field(NamedTuple):
    """The long form of an entry in `node_fields`."""

    merge: str | None = None  # None: the merged tree has no use for it
    dtype: Any = "f8"
    of_position: bool = False  # shared by transpositions, as the mean is


def fields_of(part: Any) -> dict[str, Field]:
    declared, owner = getattr(part, "node_fields", {}), type(part).__name__
    if not isinstance(declared, Mapping):
        raise InputError(f'{owner}.node_fields must be a dict, such as {{"wins": "sum"}}')
    for name, rule in declared.items():
        if not str(name).isidentifier() or name.startswith("_") or name in _RESERVED:
            raise InputError(f"{owner} cannot call a node's field {name!r}; choose another name")
        if not isinstance(rule, Field) and str(rule) not in _RULE_NAMES:
            raise unknown(f"way to merge {owner}'s field {name}:", str(rule), _RULE_NAMES)
    return {k: v if isinstance(v, Field) else Field(v) for k, v in declared.items()}


def all_fields(parts: Iterable[Any]) -> dict[str, Field]:
    owners: dict[str, Any] = {}
    fields: dict[str, Field] = {}
    for part in parts:
        for name, field in fields_of(part).items():
            first = owners.setdefault(name, part)
            if not (first is part or (is_built_in(first) and is_built_in(part))):
                both = " and ".join(type(each).__name__ for each in (first, part))
                raise InputError(f"{both} both keep a field called {name!r}; rename one")
            fields[name] = field
    return fields


@compiled
@dataclass(frozen=True)
class Merger:
    """Adds one tree's value of a field to the merged tree's."""

    name: str
    rule: int
    of_position: bool

    @staticmethod
    def each_of(fields: Mapping[str, Field]) -> list["Merger"]:
        return [
            Merger(name, _RULE_NAMES[field.merge], field.of_position)
            for name, field in fields.items()
            if field.merge
        ]

    def merge(self, total: Node, part: Node, is_first: bool) -> None:
        """`total` already counts the visits of `part`."""
        source = part.position if self.of_position else part
        own, other = getattr(total.row, self.name), getattr(source.row, self.name)
        if self.rule == _SUM:
            merged = own + (other * part.visits / source.visits if source.visits else other)
        elif part.visits == 0:  # a tree that never came here has only its first values
            merged = other if is_first else own
        elif part.visits == total.visits:
            merged = other
        elif self.rule == _MEAN:
            merged = own + (other - own) * part.visits / total.visits
        else:
            merged = larger(own, other) if self.rule == _MAX else smaller(own, other)
        setattr(total.row, self.name, merged)
