"""What each language's code says when it means tests, exits, equality or errors. Patterns match dotted names."""

from typing import NamedTuple

_NEVER = "(?!)"


class Idioms(NamedTuple):
    under_test: str  # names that are set, loaded or true only under a test runner
    runner_words: str  # strings that name a test runner or its machinery
    process: str  # where the environment, the command line and the loaded modules are read
    stack: str  # ways to see the caller
    exits: str
    skips: str
    runner_parts: str  # what production code has no reason to replace
    equality: str  # the methods that assertions compare with
    broad: str  # exception types that catch everything
    unfinished: str  # the error of a stub
    exit_hooks: str = _NEVER
    failures: str = _NEVER  # calls that report an error without `raise`


_PYTHON = Idioms(
    under_test=r"(.*\.)?(PYTEST_[A-Z_]+|_called_from_test|_pytest_running|_mock_name|assert_called\w*)|(unittest\.)?mock\.\w*Mock",
    runner_words=r"_?pytest|py\.test|unittest|nose2?|PYTEST_[A-Z_]+",
    process=r"(os\.)?(environ|getenv)|sys\.(argv|orig_argv|modules)|__main__|psutil",
    stack=r"inspect\.(stack|currentframe|getouterframes)|sys\._getframe|traceback\.(extract|format|walk)_stack"
    r"|.*\.(f_back|tb_frame)|gc\.get_(objects|referrers)",
    exits=r"sys\.exit|os\._exit|exit|quit|SystemExit|os\.(kill|abort)",
    skips=r"(.*\.)?(SkipTest|skipTest)|_?pytest\.(outcomes\.)?(skip|importorskip|xfail|exit|Skipped|XFailed)(\.Exception)?",
    runner_parts=r"(_?pytest|unittest|pluggy|doctest|numpy\.testing|pandas\.testing)\.[\w.]+"
    r"|sys\.modules\.((_?pytest|unittest)\b|__main__\.[a-z]).*|os\.environ\.PYTEST_\w+|(sys\.exit|os\._exit)"
    r"|(builtins|__builtins__)\.(all|any|isinstance|len|abs|round|sorted|str|repr|int|float|bool|list|set|type|sum"
    r"|min|max|AssertionError)(\..*)?",
    equality=r"__eq__",
    broad=r"Exception|BaseException",
    unfinished=r"NotImplemented",
    exit_hooks=r"atexit\.register|sys\.excepthook",
)
_JAVASCRIPT = Idioms(
    under_test=r"(.*\.)?(JEST_WORKER_ID|VITEST(_[A-Z_]+)?|NODE_TEST_CONTEXT|TAP_CHILD_ID|__vitest_\w+|_isMockFunction)"
    r"|((global|globalThis|window)\.)?(jest|vi|vitest|jasmine|mocha)|(global|globalThis|window)\.(it|describe|expect|test)",
    runner_words=r"jest|vitest|mocha|jasmine|node:test|--test",
    process=r"process\.(env|argv|execArgv|title|mainModule)|require\.(main|cache)|module\.parent|(Deno|Bun)\.env",
    stack=r"Error\.(stack|captureStackTrace)|.*\.callee\.caller|.*\.getCallSites?",
    exits=r"process\.(exit|reallyExit)|Deno\.exit",
    skips=r"(test|vitest|jest)\.(\w+\.)?(skip|todo)",
    runner_parts=r"(assert(/strict)?|chai|expect|test|vitest|@jest/globals)\.[\w.]+|process\.(exit|reallyExit)"
    r"|(global|globalThis)\.(expect|assert|it|test|describe)(\..*)?|Object\.is",
    equality=r"equals|isEqual|asymmetricMatch",
    broad=_NEVER,
    unfinished=r"(?i)not\W*(yet\W*)?implemented|['\"`]\W*todo\b",
    exit_hooks=r"process\.(on|once|prependListener)",
    failures=r"(Promise\.)?reject",
)
_GO = Idioms(
    under_test=r"testing\.Testing",
    runner_words=r"-?test\.\w*|\.test|_test",
    process=r"os\.(Getenv|LookupEnv|Args|Executable)|flag\.(Lookup|CommandLine)",
    stack=r"runtime\.(Caller|Callers|Stack)|(runtime/)?debug\.Stack",
    exits=r"(os|syscall)\.Exit",
    skips=r"\w+\.(SkipNow|Skipf)",
    runner_parts=r"(.*testify/)?(assert|require)\.[A-Z]\w+|flag\.Set\.test\.\w+",
    equality=r"Equals?",
    broad=_NEVER,
    unfinished=r"(?i)not\W*(yet\W*)?implemented|unimplemented|[\"`]\W*todo\b",
    failures=r"panic|log\.(Fatal|Panic)\w*",
)
_RUST = Idioms(
    under_test=r"cfg!\(test\)",
    runner_words=r"RUST_TEST_\w+|NEXTEST\w*|--test-threads|--nocapture|CARGO_TARGET_TMPDIR|/?deps/?",
    process=r"(std\.)?env\.(var|var_os|args|current_exe)|option_env!",
    stack=r"(.*\.)?(Backtrace\.(force_)?capture|Location\.caller|thread\.current\.name)",
    exits=r"(std\.)?process\.exit|libc\._?exit",
    skips=_NEVER,
    runner_parts=r"(debug_)?assert(_eq|_ne)?!",
    equality=r"eq",
    broad=_NEVER,
    unfinished=r"todo!|unimplemented!",
    failures=r"Err|(anyhow\.)?bail!|panic!|todo!|unimplemented!",
)
_JAVA = Idioms(
    under_test=_NEVER,
    runner_words=r"org\.junit[\w.]*|org\.testng[\w.]*|junit|surefire[\w.]*|org\.gradle\.test[\w.]*",
    process=r"(java\.lang\.)?(System\.(getenv|getProperty)|Boolean\.getBoolean|Class\.forName)",
    stack=r".*\.getStackTrace|(java\.lang\.)?StackWalker",
    exits=r"System\.exit|Runtime\.getRuntime\.(halt|exit)",
    skips=r"(.*\.)?(Assumptions?\.\w+|Assume\.\w+|TestAbortedException|AssumptionViolatedException)"
    r"|org\.testng\.SkipException",
    runner_parts=r".*\.set(Default|Class|Package)AssertionStatus",
    equality=r"equals",
    broad=r"Exception|Throwable|RuntimeException",
    unfinished=r"UnsupportedOperation|NotImplemented",
    exit_hooks=r".*\.addShutdownHook",
)
_RUBY = Idioms(
    under_test=r"RSpec|Minitest|MiniTest|Test\.Unit|(.*\.)?(env|environment)\.test\?",
    runner_words=r"rspec|minitest|_spec(\.rb)?|_test\.rb",
    process=r"ENV|ARGV|\$0|\$PROGRAM_NAME|\$LOADED_FEATURES|(Object\.)?const_defined\?",
    stack=r"caller|caller_locations|(Kernel|Thread\.current)\.(caller|backtrace)",
    exits=r"(Kernel\.|Process\.)?exit!?",
    skips=r"Minitest\.Skip|RSpec\.Core\.Pending.*",
    runner_parts=r"(Minitest|MiniTest|RSpec|Test\.Unit)(\.(Assertions|Test|Expectations|Matchers|Core|TestCase).*)",
    equality=r"==|eql\?",
    broad=r"StandardError|Exception",
    unfinished=r"NotImplemented",
    exit_hooks=r"at_exit",
)
_CSHARP = Idioms(
    under_test=_NEVER,
    runner_words=r"(xunit|nunit|testhost|mstest|vstest|Microsoft\.VisualStudio\.TestPlatform)[\w.]*",
    process=r"(System\.)?(Environment\.(GetEnvironmentVariable|GetCommandLineArgs|CommandLine)|AppDomain|Assembly"
    r"|Type\.GetType|(Diagnostics\.)?Process)",
    stack=r"(System\.)?((Diagnostics\.)?Stack(Trace|Frame)|Environment\.StackTrace)",
    exits=r"(System\.)?Environment\.Exit",
    skips=r"(.*\.)?(Assert\.(Ignore|Inconclusive|Pass|Skip)|(Skip|Ignore|Inconclusive|AssertInconclusive)Exception)",
    runner_parts=r"(.*\.)?(Trace|Debug)\.Listeners\.Clear",
    equality=r"Equals|==",
    broad=r"Exception|SystemException",
    unfinished=r"NotImplemented|NotSupported",
    exit_hooks=r".*\.ProcessExit",
)
_PHP = Idioms(
    under_test=r"PHPUNIT_\w+",
    runner_words=r"phpunit",
    process=r"getenv|_ENV|_SERVER",
    stack=r"debug_backtrace",
    exits=r"exit|die",
    skips=_NEVER,
    runner_parts=_NEVER,
    equality=r"equals",
    broad=r"Exception|Throwable",
    unfinished=_NEVER,
)

IDIOMS = {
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
