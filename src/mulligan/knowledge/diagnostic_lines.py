"""The line in which a compiler or a linter reports an error. Each form gives the path, the line and the message."""

_PATH = r"([^\s:()\[][^:()]*?\.\w{1,6})"
ONE_LINE = "|".join(
    (
        # mypy, gcc, clang, javac, pyright
        rf"\s*{_PATH}:(\d+)(?::\d+)?(?::| -) (?:fatal )?error(?:\[\w+\])?:? (.+)",
        # ruff, flake8, pylint
        rf"{_PATH}:(\d+):\d+: ((?:[A-Z]{{1,5}}\d{{3,4}}|[a-z]+(?:-[a-z]+)+:|SyntaxError).*)",
        # go build, go vet, golangci-lint
        r"(?:vet: )?([^\s:]+\.go):(\d+)(?::\d+)?: (.+)",
        # tsc, dotnet
        rf"{_PATH}\((\d+),\d+\): error (.+)",
        # Maven, Kotlin
        r"(?:\[ERROR\] |e: (?:file://)?)(\S+\.\w+):\[?(\d+)[,:]\d+\]? (.+)",
    )
)
