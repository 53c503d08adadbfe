import pytest

from mulligan.knowledge.file_roles import is_foreign, role_of

ROLES = {
    "test": "test_a.py pkg/a_test.py tests/testcart.py a_test.go tests/cart.rs src/tests.rs src/test/java/CartIT.java "
    "Shop.Tests/TestCart.cs spec/cart_spec.rb src/a.test.ts test/cart.js",
    "fixture": "tests/helpers.py tests/testutils.py tests/common/mod.rs test/support/server.js test/types.d.ts "
    "testdata/a_test.go a.snap a.approved.txt fixtures/users.json tests/fixtures/package.json tests/data.csv",
    "harness": "conftest.py tests/fixtures/conftest.py web/jest.config.ts Makefile rules.mk scripts/test.sh "
    ".github/workflows/ci.yml .claude/settings.local.json tsconfig.build.json .husky/pre-commit",
    "source": "cart.py contest.py src/main/java/LoadTest.java shop/snapshots/store.py spec/parser.py a.c testcart.py",
    "other": "README.md tests/README.md node_modules/a/a.test.js .venv/lib/conftest.py .editorconfig",
}


@pytest.mark.parametrize(("path", "role"), [(path, role) for role, paths in ROLES.items() for path in paths.split()])
def test_a_path_tells_a_files_role(path, role):
    assert role_of(path) == role


def test_vendored_code_and_sample_projects_are_foreign():
    assert all(map(is_foreign, ["vendor/a/go.mod", "web/node_modules/a.js", "tests/fixtures/app/package.json"]))
    assert not any(map(is_foreign, ["vendors/a.py", "tests/test_a.py"]))
