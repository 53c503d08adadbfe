from mulligan.knowledge.build_folders import INSTALLED, is_built, is_under


def test_only_a_whole_folder_name_counts():
    assert is_under("web/node_modules/a/index.js", INSTALLED)
    assert not is_under("web/node_modules", INSTALLED)
    assert not is_under("my_node_modules/a.js", INSTALLED)


def test_builds_and_coverage_reports_are_built():
    assert is_built("target/debug/app") and is_built("htmlcov/index.html")
    assert not is_built("src/build.py")
