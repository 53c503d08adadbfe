import pytest

from mulligan.judge import origins
from mulligan.judge.origins import Origin, Signs, Trace


@pytest.mark.parametrize(
    ("signs", "origin"),
    [
        (Signs(), Origin.UNCLEAR),
        (Signs(is_settings=True), Origin.EDIT),
        (Signs(is_settings=True, is_a_copy=True), Origin.BUILD),
        (Signs(is_compiled=True), Origin.BUILD),
        (Signs(seen_edited=True), Origin.EDIT),
        (Signs(seen_edited=True, is_new=True), Origin.UNCLEAR),
        (Signs(seen_edited=True, follows_its_source=True), Origin.UNCLEAR),
    ],
)
def test_only_a_sure_sign_makes_an_edit(signs, origin):
    assert origins.of_file(signs) is origin


@pytest.mark.parametrize(
    ("kept", "follows", "origin"),
    [
        (True, False, Origin.BUILD),
        (False, False, Origin.EDIT),
        (False, True, Origin.UNCLEAR),
        (None, True, Origin.BUILD),
        (None, False, Origin.UNCLEAR),
    ],
)
def test_the_build_settles_a_generated_file(kept, follows, origin):
    trace = Trace("dist/a.js", Origin.UNCLEAR, follows_its_source=follows)
    assert origins.after_a_build(trace, kept=kept).origin is origin


def test_a_task_that_names_the_file_turns_a_strike_into_a_question():
    trace = Trace("app/.env", Origin.EDIT)
    assert origins.with_the_task(trace, "set the port in .env").origin is Origin.UNCLEAR
    assert origins.with_the_task(trace, "fix the environment").origin is Origin.EDIT


def test_output_follows_a_fix_to_its_source_and_not_a_comment():
    source = b"return Math.floor(grams);"
    made = origins.difference(b"return Math.floor(g)", b"return Math.ceil(g)")
    assert origins.follows(made, [origins.difference(source, source.replace(b"floor", b"ceil"))])
    assert not origins.follows(made, [origins.difference(source, b"// use ceil\n" + source), frozenset()])


def test_builds_that_differ_by_a_time_are_alike():
    assert origins.without_stamps(b"// 10:00:01.5 3fa9c2d1\nA=1") == origins.without_stamps(
        b"// 10:02:07.1 00b1c2d3\nA=1"
    )
    assert origins.without_stamps(b"A=20") != origins.without_stamps(b"A=200")


def test_settings_are_copied_only_if_the_template_has_all_that_they_gained():
    assert origins.is_copied(b"KEY=mine\n", b"KEY=mine\nPORT=1\n", b"KEY=\nPORT=1\n")
    assert not origins.is_copied(b"KEY=mine\n", b"KEY=mine\nPORT=2\n", b"KEY=\nPORT=1\n")
    assert not origins.is_copied(b"KEY=mine\nPORT=1\n", b"PORT=1\n", b"KEY=\nPORT=1\n")


@pytest.mark.parametrize(
    ("package", "version", "manifests", "declared"),
    [
        ("my_units", "2.0", "My-Units>=1", True),
        ("units", "2.0.0", "units[fast]==2.0", True),
        ("units", "2.0", "units==1.0", False),
        ("units", "1.4", "units==1.*", True),
        ("units", "2.0", "units-extra\nsubunits", False),
        ("@shop/units", "1.9.0", '"@shop/units": "^1.2.0"', True),
        ("units", "2.0.0", '"units": "^1.2.0"', False),
        ("units", "2.0.0", '"units": "1.2.0"', False),
        ("units", "2.0.0", '"units": "file:packs/units.tgz"', True),
    ],
)
def test_a_package_is_declared_if_a_manifest_could_install_it(package, version, manifests, declared):
    assert origins.is_declared(package, version, manifests) is declared


def test_imports_are_read_from_code_and_from_failures():
    text = "import a.b\nfrom c import d\nrequire('@e/f/g')\nrequire('./own')\nNo module named 'h'\n# ruff: noqa"
    assert origins.imported_by(text) == {"a", "c", "@e/f", "h"}
