"""How each language's syntax tree maps onto the neutral one.

A row is `kinds: builder selectors`. A builder is a method of `Lowering`. A selector is a field's name or the position
of a named child, with `|` between alternatives. Kinds that are not listed keep their parts and mean nothing more.
"""

from functools import cache

_COMMON = """
identifier this self super type_identifier property_identifier field_identifier: name
true false null nil none undefined null_literal boolean_literal: keyword
integer float number integer_literal float_literal: number
string string_literal raw_string_literal character_literal char_literal: string
parenthesized_expression expression_statement await_expression else_clause: inner -1
block: block
binary_expression: binary
unary_expression: unary
assignment_expression: assign left right
update_expression: step
return_statement: leave return
throw_statement: leave raise
break_statement continue_statement: jump
if_statement: branch condition consequence alternative
ternary_expression: branch condition consequence alternative
call_expression: call function arguments
pair: pair key value
try_statement: attempt
class_declaration: type name
"""

_PYTHON = """
concatenated_string: joined
ellipsis pass_statement: nothing
await: inner -1
case_pattern dotted_name as_pattern_target: pattern
attribute: member object attribute
subscript: index value subscript
call: call function arguments
keyword_argument: pair name value
list tuple set expression_list pattern_list tuple_pattern list_pattern: sequence
dictionary: mapping
binary_operator boolean_operator comparison_operator union_pattern: binary
unary_operator not_operator: unary
assignment augmented_assignment: assign left right
named_expression: assign name value
raise_statement: leave raise
assert_statement: insist
elif_clause: branch condition consequence alternative
conditional_expression: branch 1 0 2
match_statement: switch subject body
for_statement: each left right body
for_in_clause: each left right body
except_clause: catch value -1
function_definition lambda: function name parameters body
class_definition: type name
decorator: mark
import_statement import_from_statement: imports module_name
"""

_JAVASCRIPT = """
shorthand_property_identifier shorthand_property_identifier_pattern private_property_identifier: name
template_string: string
regex: regex
statement_block: block
empty_statement type_annotation interface_declaration type_alias_declaration: nothing
as_expression satisfies_expression non_null_expression computed_property_name: inner 0
lexical_declaration variable_declaration: block
member_expression: member object property
subscript_expression: index object index
new_expression: call constructor arguments
array array_pattern: sequence
object: mapping
augmented_assignment_expression: assign left right
variable_declarator public_field_definition field_definition: assign name|property value
switch_statement: switch value body
for_in_statement: each left right body
catch_clause: catch parameter body
function_declaration function_expression arrow_function method_definition: function name parameters|parameter body
generator_function_declaration generator_function: function name parameters body
class abstract_class_declaration: type name
decorator: mark
import_statement: imports source
"""

_GO = """
package_identifier: name
int_literal: number
interpreted_string_literal rune_literal: string
statement_list var_declaration const_declaration var_spec_list: block
literal_element: inner 0
type_conversion_expression type_assertion_expression: inner operand
composite_literal: inner body
literal_value: sequence
expression_list: several
keyed_element: pair 0 1
selector_expression: member operand field
index_expression: index operand index
slice_expression: cut operand start end
assignment_statement short_var_declaration: assign left right
var_spec const_spec: assign name value
inc_statement dec_statement: step
expression_switch_statement: switch value
range_clause: each left right body
function_declaration method_declaration func_literal: function name parameters body
import_spec: imports path
"""

_RUST = """
shorthand_field_identifier primitive_type _: name
negative_literal: number
reference_expression type_cast_expression: inner value
generic_function: inner function
generic_type: inner type
reference_pattern mut_pattern: inner -1
await_expression unsafe_block match_pattern: inner 0
struct_expression: inner body
field_expression: member value field
scoped_identifier scoped_type_identifier: member path name
index_expression: index 0 1
macro_invocation: macro
array_expression tuple_expression tuple_pattern slice_pattern unit_expression field_initializer_list: sequence
field_initializer: pair field value
tuple_struct_pattern: inner -1
or_pattern let_chain: binary
try_expression: unary
let_condition: matches value pattern
let_declaration: assign pattern value
const_item static_item: assign name value
compound_assignment_expr: assign left right
return_expression: leave return
break_expression continue_expression: jump
if_expression: branch condition consequence alternative
match_expression: switch value body
for_expression: each pattern value body
function_item closure_expression: function name parameters body
impl_item trait_item mod_item: type type|name
attribute_item: mark
"""

_JAVA = """
decimal_integer_literal hex_integer_literal binary_integer_literal decimal_floating_point_literal: number
constructor_body local_variable_declaration: block
cast_expression array_creation_expression: inner value
generic_type: inner 0
yield_statement: inner 0
field_access: member object field
scoped_type_identifier: member 0 1
array_access: index array index
method_invocation: send object name arguments
object_creation_expression: call type arguments
array_initializer element_value_array_initializer: sequence
element_value_pair: pair key value
variable_declarator: assign name value
assert_statement: insist
switch_expression: switch condition body
enhanced_for_statement: each name value body
try_with_resources_statement: attempt
catch_clause: catch 0 body
method_declaration constructor_declaration lambda_expression: function name parameters body
record_declaration enum_declaration interface_declaration: type name
annotation marker_annotation: mark
import_declaration: imports 0
"""

_RUBY = """
constant instance_variable class_variable global_variable: name
simple_symbol hash_key_symbol bare_string bare_symbol delimited_symbol: string
heredoc_beginning: heredoc
heredoc_body empty_statement: nothing
chained_string: joined
regex: regex
parenthesized_statements pattern: inner -1
then else block_body: block
body_statement begin: attempt
rescue: catch exceptions body
rescue_modifier: rescued body handler
scope_resolution: member scope name
element_reference: index object 1
call: send receiver method arguments
array string_array symbol_array left_assignment_list right_assignment_list array_pattern: sequence
argument_list: several
hash: mapping
binary alternative_pattern: binary
unary: unary
assignment operator_assignment: assign left right
return: leave return
break next retry: jump
if elsif unless conditional: branch condition consequence alternative
if_modifier unless_modifier: branch condition body alternative
case case_match: switch value
for: each pattern value body
method singleton_method block do_block: function name parameters body
class module: type name
"""

_CSHARP = """
predefined_type implicit_parameter discard: name
real_literal: number
default_expression: keyword
verbatim_string_literal interpolated_string_expression: string
local_declaration_statement: inner -1
variable_declaration: declared
cast_expression: inner value
generic_name arrow_expression_clause constant_pattern collection_element expression_element when_clause: inner 0
argument attribute_argument array_creation_expression implicit_array_creation_expression subpattern: inner -1
bracketed_argument_list element_binding_expression: several
member_access_expression: member expression name
qualified_name: member qualifier name
conditional_access_expression: member condition -1
element_access_expression: index expression subscript
invocation_expression: call function arguments
object_creation_expression implicit_object_creation_expression: create type arguments
initializer_expression tuple_expression collection_expression list_pattern: sequence
recursive_pattern: inner -1
positional_pattern_clause: sequence
or_pattern: binary
prefix_unary_expression: unary
postfix_unary_expression: step
is_pattern_expression: matches expression pattern
variable_declarator: assign name 1
throw_expression: leave raise
conditional_expression: branch condition consequence alternative
switch_statement: switch value body
switch_expression: switch 0
foreach_statement: each left right body
catch_clause: catch 0 body
method_declaration constructor_declaration local_function_statement: function name parameters body
lambda_expression: function name parameters body
operator_declaration: function operator parameters body
property_declaration: function name parameters value|accessors
struct_declaration record_declaration interface_declaration: type name
attribute: mark
"""

_PHP = """
name relative_scope: name
boolean: keyword
encapsed_string: string
compound_statement colon_block: block
variable_name argument: inner -1
cast_expression: inner value
member_access_expression nullsafe_member_access_expression: member object name
class_constant_access_expression scoped_property_access_expression: member 0 1
subscript_expression: index 0 1
function_call_expression: call function arguments
object_creation_expression: call 0 1
member_call_expression nullsafe_member_call_expression: send object name arguments
scoped_call_expression: send scope name arguments
array_creation_expression: sequence
array_element_initializer: element
unary_op_expression: unary
augmented_assignment_expression: assign left right
const_element property_element: assign 0 1
const_declaration property_declaration: declared
throw_expression: leave raise
if_statement else_if_clause conditional_expression: branch condition body alternative
switch_statement match_expression: switch condition body
foreach_statement: each 1 0 body
catch_clause: catch type body
function_definition method_declaration anonymous_function arrow_function: function name parameters body
trait_declaration enum_declaration: type name
"""

_GRAMMARS = {
    "python": _PYTHON,
    "javascript": _JAVASCRIPT,
    "typescript": _JAVASCRIPT,
    "tsx": _JAVASCRIPT,
    "go": _GO,
    "rust": _RUST,
    "java": _JAVA,
    "ruby": _RUBY,
    "csharp": _CSHARP,
    "php": _PHP,
}

# Where the last expression of a function is its result.
TAIL_RETURNS = frozenset({"rust", "ruby"})

# The arms of a switch: kind -> the field of the patterns, if the grammar names it.
ARMS = {
    "case_clause": "", "switch_case": "value", "switch_default": "", "expression_case": "value", "default_case": "",
    "match_arm": "pattern", "switch_block_statement_group": "", "switch_rule": "", "when": "pattern",
    "in_clause": "pattern", "else": "", "switch_section": "", "switch_expression_arm": "",
    "case_statement": "value", "default_statement": "", "match_conditional_expression": "",
    "match_default_expression": "",
}  # fmt: skip
PATTERNS = frozenset({"case_pattern", "switch_label", "constant_pattern", "or_pattern", "recursive_pattern", "discard"})
GUARDS = frozenset({"if_clause", "when_clause", "if_guard", "guard"})
MODIFIERS = frozenset({"modifiers", "attribute_list"})
INTERPOLATIONS = frozenset({"interpolation", "template_substitution", "variable_name"})

OPERATORS = {
    "===": "==", "is": "==", "!==": "!=", "is not": "!=", "&&": "and", "||": "or", "??": "or", "!": "not",
}  # fmt: skip
KEYWORDS = {"true": True, "false": False}


@cache
def grammar(language: str) -> dict[str, tuple[str, list[str]]]:
    table = {}
    for row in (_COMMON + _GRAMMARS[language]).splitlines():
        if row:
            kinds, _, recipe = row.partition(": ")
            builder, *selectors = recipe.split()
            table.update(dict.fromkeys(kinds.split(), (builder, selectors)))
    return table
