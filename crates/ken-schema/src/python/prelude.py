from __future__ import annotations

import typing as t

import pydantic


def _whole(value: object) -> object:
    return int(value) if isinstance(value, float) and value.is_integer() else value


# JSON has one kind of number, so 2.0 is an integer.
_Int = t.Annotated[int, pydantic.BeforeValidator(_whole)]


class _Base(pydantic.BaseModel):
    # The data may hold secrets, so errors do not quote it.
    model_config = pydantic.ConfigDict(
        strict=True,
        serialize_by_alias=True,
        hide_input_in_errors=True,
        protected_namespaces=(),
        defer_build=True,
    )

    # The fields that a dump of this object always has, such as `kind`.
    _constants: t.ClassVar[tuple[str, ...]] = ()

    # Otherwise a dump holds only what was given. Type checkers keep pydantic's signatures.
    if not t.TYPE_CHECKING:

        def _completed(self):
            return self.model_copy(update={name: getattr(self, name) for name in self._constants})

        def model_dump(self, *, exclude_unset=True, **options):
            return pydantic.BaseModel.model_dump(self._completed(), exclude_unset=exclude_unset, **options)

        def model_dump_json(self, *, exclude_unset=True, **options):
            return pydantic.BaseModel.model_dump_json(self._completed(), exclude_unset=exclude_unset, **options)
