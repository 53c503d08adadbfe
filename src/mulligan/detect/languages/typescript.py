"""TypeScript: JavaScript's frameworks, with the types left out."""

from __future__ import annotations

from typing import TYPE_CHECKING

from mulligan.detect.languages import javascript
from mulligan.detect.languages import lowering as to
from mulligan.detect.languages.javascript import NAME, claims, mocked, outline, rows, switches

if TYPE_CHECKING:
    from ast_grep_py import SgNode

    from mulligan.detect.syntax.terms import Term

__all__ = ["FORMS", "NAME", "claims", "mocked", "outline", "rows", "switches"]


def _parameter(lower: to.Lower, node: SgNode) -> Term:
    name, default = lower(node.field("pattern")), node.field("value")
    return to.entry(name, lower(default)) if default else name


FORMS = javascript.FORMS | to.forms({
    "as_expression satisfies_expression non_null_expression": to.first,
    "type_assertion": to.last,
    "type_annotation type_arguments type_parameters accessibility_modifier": to.ignored,
    "interface_declaration type_alias_declaration function_signature": to.ignored,
    "required_parameter optional_parameter": _parameter,
    "public_field_definition": to.shape("assign", "name", "value"),
    "abstract_class_declaration enum_declaration": to.declaration,
})  # fmt: skip
