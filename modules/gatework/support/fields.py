"""Stored mappings whose keys are typed attributes, so that mypy catches a wrong one.

    class Moment(Fields):
        at: str
        commit: str | None = None  # the value where the key is absent

To Python such a value is a plain dict, so it is saved as JSON, keeps the keys that it does not
know, and can be handed to a plug-in. To mypy it has only its attributes.

The hook's fast path imports this, so it must not import `typing` or `dataclasses`.
"""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, ClassVar, Self, dataclass_transform

    @dataclass_transform(kw_only_default=True)
    class _Dict: ...

else:
    _Dict = dict

_REQUIRED = object()


def _attribute(key: str, default: object) -> property:
    def get(values: "Any") -> object:
        return values[key] if default is _REQUIRED else values.get(key, default)

    def put(values: "Any", value: object) -> None:
        if value is None and default is None:
            values.pop(key, None)
        else:
            values[key] = value

    return property(get, put, lambda values: values.pop(key, None))


def _names_fields(kind: "Any") -> bool:
    return hasattr(kind, "load") or any(map(_names_fields, getattr(kind, "__args__", ())))


def _typed(kind: "Any", value: object) -> object:
    """`value`, with each mapping in it as the Fields that the annotation `kind` names."""
    inner = getattr(kind, "__args__", ())
    if not inner:
        return kind.load(value) if isinstance(value, dict) and hasattr(kind, "load") else value
    if type(None) in inner:
        return _typed(inner[0], value)
    if isinstance(value, dict):
        return {key: _typed(inner[-1], one) for key, one in value.items()}
    return [_typed(inner[-1], one) for one in value] if isinstance(value, list) else value


def _plain(value: "Any") -> "Any":
    if isinstance(value, dict):
        return {key: _plain(one) for key, one in value.items()}
    return list(map(_plain, value)) if isinstance(value, list) else value


class Fields(_Dict):
    """Declare lists and mappings as Sequence and Mapping: all values share their default."""

    _kinds: "ClassVar[dict[str, object]]"  # of the keys that hold other Fields

    def __init_subclass__(cls, **stored_as: str) -> None:
        """`stored_as` gives the key of each attribute that cannot have its key's name."""
        cls._kinds = dict(getattr(cls, "_kinds", {}))
        for name, kind in cls.__annotations__.items():
            assert not isinstance(kind, str), "`load` needs annotations that are not postponed"
            key = stored_as.get(name, name)
            if _names_fields(kind):
                cls._kinds[key] = kind
            setattr(cls, name, _attribute(key, vars(cls).get(name, _REQUIRED)))

    def __init__(self, **attributes: object) -> None:
        for name, value in attributes.items():
            setattr(self, name, value)

    @classmethod
    def load(cls, stored: "dict[str, Any]") -> "Self":
        made: Any = cls()
        made.update(stored)
        for key in cls._kinds.keys() & stored.keys():
            made[key] = _typed(cls._kinds[key], stored[key])
        return made  # type: ignore[no-any-return]

    def stored(self) -> "dict[str, Any]":
        """A copy, of plain dicts and lists."""
        return dict(_plain(self))

    def copied(self) -> "Self":
        return self.load(self.stored())


class Moment(Fields):
    """A time, and the commit that was checked out then. None: there was no commit yet."""

    at: str
    commit: str | None
