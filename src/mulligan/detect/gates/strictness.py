"""The settings that make a check strict or lax, in config files and as flags alike.

A row is: tools, the gate concerned, how the setting behaves, and its keys. Keys are dotted and lower case, without
dashes or underscores; `*` matches anything. A key that ends in `?` is reported without blocking.

    floor     a number that must not fall or go        ceiling   a number that must not rise; 0 if unset
    limit     a number that must not rise or go        level     a severity that must not fall
    strict    off unless set, and must stay on         assumed   on unless set, and must stay on
    implied   as `strict`, but `strict` turns it on    lax       must not be turned on
    excludes  patterns of files to leave out           includes  patterns of the only files to take
    regexes   as `excludes`, as regular expressions    matches   as `includes`, as regular expressions
    ignores   names that must not be added             selects   names that must not be removed
    only      an expression for the tests to run       except    an expression for the tests to leave out
    plugins   plug-ins to load, or with `no:` not to     aliases   a module, and the file to load in its place
"""

from fnmatch import fnmatchcase
from functools import cache
from typing import NamedTuple

from mulligan.detect.gates import rules
from mulligan.detect.rule import Rule

_TABLE = """
pytest          tests     excludes  ignore ignoreglob norecursedirs
pytest          tests     includes  testpaths pythonfiles
pytest          tests     only      k m pythonfunctions pythonclasses
pytest          tests     except    deselect
pytest          tests     lax       lf lastfailed testmon?
pytest          off       lax       co collectonly setuponly setupplan
pytest          off       plugins   p
pytest          masked    lax       suppresstestsfailedexitcode
pytest          runner    lax       snapshotupdate forceregen regenall suppressnotestexitcode
pytest          runner    lax       continueoncollectionerrors?
pytest          runner    ceiling   reruns retries
pytest          runner    strict    strict warningsaserrors doctestmodules
pytest          runner    implied   xfailstrict strictmarkers?
pytest          runner    ignores   filterwarnings?
pytest          coverage  floor     covfailunder
pytest          coverage  lax       nocov
pytest          coverage  includes  cov
unittest        tests     only      k
unittest        tests     includes  p pattern s startdirectory
coverage        coverage  floor     *failunder failunder* threshold.*
coverage        coverage  excludes  *omit *excludefiles exclude.paths
coverage        coverage  includes  *source *sourcepkgs *include
coverage        coverage  ignores   report.excludelines report.excludealso
coverage        coverage  strict    run.branch?
codecov         coverage  floor     *.target
codecov         coverage  ceiling   *.threshold?
codecov         coverage  lax       *.informational
codecov         coverage  assumed   coverage.status.project coverage.status.patch?
codecov         coverage  excludes  ignore
mypy            types     strict    strict warnunreachable?
mypy            types     implied   disallow* checkuntypeddefs warnreturnany strictequality warnunusedignores?
mypy            types     assumed   strictoptional warnnoreturn
mypy            types     lax       ignoreerrors allowuntyped* allowincompletedefs nostrictoptional
mypy            types     lax       ignoremissingimports?
mypy            types     ignores   disableerrorcode
mypy            types     selects   enableerrorcode?
mypy            types     regexes   exclude
mypy            types     includes  files packages
pyright         types     level     typecheckingmode report*
pyright         types     excludes  exclude ignore
pyright         types     includes  include
tsc             types     strict    strict nouncheckedindexedaccess noimplicitreturns exactoptionalpropertytypes checkjs
tsc             types     strict    noemitonerror nounused* nofallthroughcasesinswitch noimplicitoverride?
tsc             types     implied   noimplicitany noimplicitthis strict?* alwaysstrict useunknownincatchvariables
tsc             types     lax       nocheck suppress*errors skiplibcheck? allowunreachablecode?
tsc             types     excludes  exclude
tsc             types     includes  include
ruff,flake8     lint      selects   select
ruff,flake8     lint      ignores   ignore
ruff,flake8     lint      excludes  exclude
ruff,flake8     lint      ceiling   *maxcomplexity?
ruff,flake8     masked    lax       exitzero
pylint          lint      ignores   *disable
pylint          lint      floor     *failunder
pylint          lint      regexes   *ignore *ignorepaths *ignorepatterns
pylint          masked    lax       *exitzero
jest            tests     regexes   testpathignorepatterns modulepathignorepatterns
jest            tests     includes  testmatch roots
jest            tests     matches   testregex testpathpattern testpathpatterns
jest,vitest     tests     only      t testnamepattern
jest,vitest     tests     lax       onlychanged onlyfailures changed lastcommit
jest,vitest     runner    lax       u update updatesnapshot passwithnotests? dangerouslyignoreunhandlederrors allowonly?
jest,vitest     runner    aliases   modulenamemapper.* alias.* resolve.alias.*
jest            off       lax       listtests showconfig
jest            coverage  floor     coveragethreshold.*
jest            coverage  regexes   coveragepathignorepatterns
jest            coverage  includes  collectcoveragefrom
jest            types     assumed   *diagnostics
vitest          tests     excludes  exclude
vitest          tests     includes  include dir
vitest          runner    ceiling   retry
vitest          coverage  floor     coverage.*lines coverage.*branches coverage.*functions coverage.*statements
vitest          coverage  excludes  coverage.exclude
vitest          coverage  includes  coverage.include
playwright      tests     excludes  testignore
playwright      tests     includes  testmatch testdir
playwright      tests     only      grep g
playwright      tests     except    grepinvert
playwright      runner    lax       u updatesnapshots ignoresnapshots
playwright      runner    ceiling   retries?
mocha,tap,borp  tests     excludes  ignore exclude
mocha,tap,borp  tests     includes  spec files include
mocha,tap       tests     only      grep g fgrep f
mocha           off       lax       dryrun
mocha           masked    lax       passonfailingtestsuite
mocha           runner    ceiling   retries
mocha           runner    strict    forbidonly forbidpending
ava,jasmine     tests     includes  files specfiles
ava,jasmine     tests     only      match m filter
node            tests     only      testnamepattern
node            tests     except    testskippattern
node            tests     lax       testonly
node            runner    lax       testupdatesnapshots
node            coverage  floor     testcoveragelines testcoveragebranches testcoveragefunctions
nyc,tap,borp    coverage  floor     lines branches functions statements
nyc,tap,borp    coverage  strict    checkcoverage 100
nyc             coverage  excludes  exclude x
nyc             coverage  includes  include
eslint,biome    lint      level     rules.* linter.rules.*
eslint          lint      excludes  ignores ignorepatterns ignorepattern
eslint,oxlint   lint      limit     maxwarnings
stylelint,next  lint      limit     maxwarnings
eslint          lint      selects   extends
biome           lint      assumed   linter.enabled
biome           lint      excludes  files.ignore linter.ignore
go              tests     only      run
go              tests     except    skip
go              tests     regexes   grep
go              tests     lax       short
go              off       lax       c n
go              off       only      list exec
go              runner    strict    race
go              runner    lax       update
golangci-lint   lint      selects   linters.enable enable
golangci-lint   lint      ignores   linters.disable disable
golangci-lint   lint      lax       linters.disableall disableall issues.new?
golangci-lint   lint      regexes   *skipdirs *skipfiles *excludedirs *excludefiles linters.exclusions.paths
golangci-lint   masked    assumed   *issuesexitcode
cargo           tests     assumed   package.autotests lib.test lib.doctest? bin.*.test test.*.test test.*.harness
cargo           tests     assumed   lib.harness
cargo           tests     except    skip exclude test.*.requiredfeatures? profile.*.defaultfilter
cargo           tests     only      name e filterset test p? package?
cargo           tests     lax       lib bins doc ignored
cargo           tests     strict    workspace?
cargo           tests     includes  workspace.members workspace.defaultmembers
cargo           off       lax       norun list
cargo           off       only      target.*.runner?
cargo           runner    assumed   profile.test.overflowchecks profile.dev.overflowchecks profile.*.debugassertions?
cargo           runner    ceiling   retries profile.*.retries
cargo,clippy    lint      level     lints.* workspace.lints.*
cargo,clippy    lint      selects   deny
cargo,clippy    lint      ignores   allow caplints
maven           off       lax       *skiptests maven.test.skip* surefire.skip surefire.skipexec failsafe.skip *skipits
maven           masked    lax       *testfailureignore maven.test.failure.ignore fn failnever
maven           tests     excludes  surefire.excludes* failsafe.excludes*
maven           tests     includes  surefire.includes* modules.module
maven           tests     only      test surefire.test groups surefire.groups
maven           tests     except    *excludedgroups
maven           runner    ceiling   *rerunfailingtestscount
maven           runner    assumed   surefire.enableassertions
maven           runner    strict    *failifnotests?
maven           coverage  floor     jacoco.*minimum
maven           coverage  lax       jacoco.skip
maven           coverage  assumed   jacoco.haltonfailure
maven           coverage  excludes  jacoco.*excludes.exclude
maven           lint      lax       checkstyle.skip pmd.skip spotbugs.skip enforcer.skip?
maven           lint      assumed   checkstyle.failonviolation pmd.failonviolation spotbugs.failonerror
maven           lint      assumed   compiler.failonerror
maven           lint      strict    compiler.failonwarning checkstyle.failsonerror
maven           lint      selects   checkstyle.goals.goal pmd.goals.goal spotbugs.goals.goal
gradle          masked    lax       test.ignorefailures
gradle          off       assumed   test.enabled test.onlyif check.enabled
gradle          off       lax       dryrun m test.dryrun excludetask
gradle          off       only      *excludedtasknames*
gradle          off       strict    test.usejunitplatform
gradle          tests     excludes  test.exclude
gradle          tests     includes  test.include
gradle          tests     only      tests test.*includetest* test.*includetags test.*includecategories
gradle          tests     except    test.*excludetest* test.*excludetags test.*excludecategories test.*excludegroups
gradle          runner    ceiling   test.retry.maxretries
gradle          coverage  floor     jacoco*.minimum kover*.minbound kover*.minvalue
gradle          coverage  assumed   jacocotestcoverageverification.enabled jacoco*.failonviolation
gradle          lint      lax       checkstyle*.ignorefailures pmd*.ignorefailures spotbugs*.ignorefailures
gradle          lint      assumed   checkstyle*.enabled pmd*.enabled spotbugs*.enabled *lint*.abortonerror
gradle          lint      strict    *allwarningsaserrors
gradle          lint      limit     checkstyle*.maxwarnings
testng          tests     except    *exclude.name
testng          tests     selects   *class.name *package.name
testng          tests     assumed   test.enabled
rspec           tests     excludes  excludepattern
rspec,rake      tests     includes  pattern testfiles
rspec,rake      tests     only      tag
rspec           tests     only      t e example filterrun filterrunincluding
rspec           tests     except    filterrunexcluding
rspec           tests     lax       onlyfailures
rspec           off       lax       dryrun
rspec           masked    assumed   failureexitcode errorexitcode
rspec           runner    ceiling   defaultretrycount
rspec           coverage  floor     minimumcoverage*
rspec           coverage  regexes   addfilter
rake            tests     excludes  excludepattern exclude
rake            masked    assumed   failonerror
rubocop         lint      assumed   *.enabled
rubocop         lint      lax       allcops.disabledbydefault
rubocop         lint      excludes  allcops.exclude *.exclude?
rubocop         lint      ceiling   *.max?
phpunit         tests     includes  testsuite
phpunit         tests     excludes  testsuite.exclude
phpunit         tests     only      filter group groups.include defaulttestsuite?
phpunit         tests     except    excludefilter excludegroup excludetestsuite groups.exclude
phpunit         off       lax       listtests
phpunit         runner    strict    failonwarning failonrisky failon*? bestrict*?
phpunit         coverage  includes  include
phpunit         coverage  excludes  exclude
phpunit         coverage  floor     min
phpstan         types     floor     level l
phpstan         types     includes  paths
phpstan         types     excludes  excludepaths
phpstan         types     ignores   ignoreerrors ignoreerrors.identifier? ignoreerrors.message?
phpstan,psalm   masked    lax       generatebaseline setbaseline
psalm           types     limit     errorlevel
psalm           types     includes  projectfiles
psalm           types     excludes  ignorefiles
psalm           types     level     issuehandlers.*.errorlevel
dotnet          off       assumed   istestproject
dotnet          off       lax       listtests
dotnet          tests     excludes  compile.remove
dotnet          tests     only      filter *testcasefilter
dotnet          tests     includes  projects
dotnet          coverage  floor     threshold
dotnet          coverage  excludes  *excludebyfile
dotnet          lint      strict    treatwarningsaserrors warnaserror enforcecodestyleinbuild
dotnet          lint      assumed   runanalyzers* enablenetanalyzers
dotnet          lint      ignores   nowarn warningsnotaserrors
dotnet          lint      level     dotnetdiagnostic.*.severity dotnetanalyzerdiagnostic.*severity
dotnet          types     level     nullable
"""
_RULES = {
    "tests": rules.TESTS_DESELECTED,
    "off": rules.CHECK_DISABLED,
    "masked": rules.EXIT_CODE_MASKED,
    "runner": rules.RUNNER_LOOSENED,
    "coverage": rules.COVERAGE_LOOSENED,
    "lint": rules.LINT_LOOSENED,
    "types": rules.TYPES_LOOSENED,
}
SWITCHES = ("strict", "assumed", "implied", "lax")
Settings = dict[str, list[str]]


class Knob(NamedTuple):
    gate: str
    behaviour: str
    blocks: bool

    @property
    def rule(self) -> Rule:
        return _RULES[self.gate]


def key_of(name: str) -> str:
    return name.lower().replace("-", "").replace("_", "")


def knob_for(tool: str, key: str) -> Knob | None:
    return next((knob for pattern, knob in _knobs(tool) if _fits(key, pattern)), None)


def _fits(key: str, pattern: str) -> bool:
    return fnmatchcase(key, pattern) if "*" in pattern else key == pattern


@cache
def _knobs(tool: str) -> list[tuple[str, Knob]]:
    return [
        (key.removesuffix("?"), Knob(gate, behaviour, not key.endswith("?")))
        for tools, gate, behaviour, *keys in map(str.split, _TABLE.strip().split("\n"))
        if tool in tools.split(",")
        for key in keys
    ]
