"""TypeScript: JavaScript's frameworks, with the types left out."""

from mulligan.detect.languages import javascript


class Syntax(javascript.Syntax):
    GRAMMAR = f"""{javascript.Syntax.GRAMMAR}
    type_annotation type_arguments type_parameters accessibility_modifier: nothing
    interface_declaration type_alias_declaration function_signature: nothing
    as_expression satisfies_expression non_null_expression: inner 0
    type_assertion: inner -1
    required_parameter optional_parameter: parameter pattern value
    public_field_definition: assign name value
    abstract_class_declaration enum_declaration: type name
    """


LANGUAGE = javascript.LANGUAGE._replace(syntax=Syntax)
