"""Install RSpec, Minitest, PHPUnit, CTest, cargo-nextest and exFAT for the tests, with programs in .tools/native/bin.

Ruby and PHP come from Debian's packages, which are unpacked and not installed: that needs no root, and no lock that
another apt may hold. On any other system, the machine's own programs are used.
"""

import os
import platform
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import toolchains
from toolchains import conda, install

TOOLS = toolchains.TOOLS.resolve()  # its path is written into the launchers, and it may be a link
BIN = TOOLS / "native" / "bin"
NEXTEST = "cargo-nextest=0.9.132"
CMAKE = "cmake"  # only where the machine has none
# Folder -> a Debian release, which fixes the versions, and its packages. PHPUnit 9 and 11 report in different ways.
DEBIAN = {
    "ruby-php": ["bookworm", "ruby", "ruby-rspec", "ruby-bundler", "rake", "phpunit", "composer"],
    "phpunit-11": ["trixie", "phpunit"],
    "exfat": ["bookworm", "exfat-fuse", "exfatprogs"],  # a disk that ignores case, as a Mac's does
}
FROM_DEBIAN = ("ruby", "rspec", "rake", "bundle", "php", "phpunit", "composer")
_OF_RUBY_OR_PHP = re.compile(r"ruby|libruby|rake|php|composer|jsonlint")
_PHP_EXTENSIONS = ("ctype", "dom", "iconv", "mbstring", "phar", "simplexml", "tokenizer", "xml", "xmlwriter")


def output(*command: str, cwd: Path | None = None) -> str:
    return subprocess.run(command, cwd=cwd, stdout=subprocess.PIPE, text=True, check=True).stdout


def _mirror() -> str:
    """The one from which this system gets its own release."""
    sources = output("apt-get", "indextargets", "--no-release-info", "--format", "$(RELEASE) $(REPO_URI)")
    return dict(line.split() for line in sources.splitlines())[_debian_release()]


def unpack(folder: Path, release: str, *packages: str) -> None:
    """With what they depend on, apart from the libraries that the system has."""
    with tempfile.TemporaryDirectory() as name:
        state = Path(name)
        keys = "/usr/share/keyrings/debian-archive-keyring.gpg"
        (state / "sources.list").write_text(f"deb [signed-by={keys}] {_mirror()} {release} main\n")
        (state / "status").touch()
        (state / "lists" / "partial").mkdir(parents=True)
        settings = {
            "Dir::Etc::SourceList": state / "sources.list",
            "Dir::Etc::SourceParts": "-",
            "Dir::State": state,
            "Dir::State::Status": state / "status",
            "Dir::Cache": state,
            "Dir::Cache::pkgcache": "pkgcache.bin",
            "Acquire::Languages": "none",
            "Acquire::GzipIndexes": "false",
        }
        apt = ["apt-get", "-qq", *(f"-o{key}={value}" for key, value in settings.items())]
        output(*apt, "update")
        plan = output(*apt, "install", "--print-uris", "--no-install-recommends", *packages)
        needed = re.findall(r"(?m)^'\S+' ([^_]+)_\S+_(\w+)\.deb", plan)
        output(*apt, "download", *_wanted(needed, release), cwd=state)
        for package in state.glob("*.deb"):
            output("dpkg-deb", "--extract", str(package), str(folder))
    for script in (folder / "usr/share/php").rglob("*utoload.php"):
        script.write_bytes(script.read_bytes().replace(b"'/usr/share/", f"'{folder}/usr/share/".encode()))


def _wanted(needed: list[tuple[str, str]], release: str) -> list[str]:
    """Of another release than the system's, only what is not compiled can run."""
    if release != _debian_release():
        return [name for name, machine in needed if machine == "all" and _OF_RUBY_OR_PHP.match(name)]
    present = re.findall(r"(?m)^installed (\S+)", output("dpkg-query", "-Wf", "${db:Status-Status} ${Package}\n"))
    return [name for name, _ in needed if _OF_RUBY_OR_PHP.match(name) or name not in present]


def _debian_release() -> str:
    try:
        return platform.freedesktop_os_release().get("VERSION_CODENAME", "")
    except OSError:
        return ""


def launcher(name: str, *command: object, **variables: object) -> None:
    exports = "".join(f"export {key}={shlex.quote(str(value))}\n" for key, value in variables.items())
    (BIN / name).unlink(missing_ok=True)
    (BIN / name).write_text(f'#!/bin/sh\n{exports}exec {shlex.join(map(str, command))} "$@"\n')
    (BIN / name).chmod(0o755)


def from_debian() -> bool:
    def unpacked(name: str) -> bool:
        return install(name, DEBIAN[name], [sys.executable, __file__, str(TOOLS / name)])

    with ThreadPoolExecutor() as pool:
        if not all(list(pool.map(unpacked, DEBIAN))):
            return False
    usr = TOOLS / "ruby-php" / "usr"
    [compiled] = usr.glob("lib/*-linux-gnu*")
    ruby_paths = [usr / "lib/ruby/vendor_ruby", *usr.glob("lib/ruby/3.*"), *compiled.glob("ruby/3.*")]
    gems = [*usr.glob("share/rubygems-integration/*"), *usr.glob("lib/ruby/gems/*")]
    paths = {"RUBYLIB": os.pathsep.join(map(str, ruby_paths)), "GEM_PATH": os.pathsep.join(map(str, gems))}
    launcher("ruby", usr / "bin/ruby", LD_LIBRARY_PATH=compiled, **paths)
    for name in ("rspec", "rake", "bundle"):
        launcher(name, BIN / "ruby", usr / "bin" / name)

    [extensions] = usr.glob("lib/php/20*")
    settings = [f'extension_dir="{extensions}"', f'include_path=".:{usr}/share/php"']
    (usr / "php.ini").write_text("\n".join([*settings, *(f"extension={name}" for name in _PHP_EXTENSIONS)]))
    launcher("php", *usr.glob("bin/php8.*"), LD_LIBRARY_PATH=compiled, PHPRC=usr / "php.ini")
    for name in ("phpunit", "composer"):
        launcher(name, BIN / "php", usr / "bin" / name)
    newer = TOOLS / "phpunit-11" / "usr"
    launcher("phpunit-11", BIN / "php", "-d", f"include_path=.:{newer}/share/php", newer / "bin/phpunit")

    exfat = TOOLS / "exfat"
    libraries = os.pathsep.join(map(str, exfat.glob("lib/*-linux-gnu*")))
    launcher("mkfs.exfat", exfat / "usr/sbin/mkfs.exfat")
    launcher("mount.exfat-fuse", exfat / "sbin/mount.exfat-fuse", LD_LIBRARY_PATH=libraries)
    return True


def from_the_machine(name: str, folder: Path | None = None) -> bool:
    elsewhere = [str(folder)] if folder else [place for place in os.get_exec_path() if Path(place) != BIN]
    found = shutil.which(name, path=os.pathsep.join(elsewhere))
    if not found:
        print(f"toolchains: no {name}: install it with the system's package manager", file=sys.stderr)
        return False
    launcher(name, found)
    return True


def from_conda() -> bool:
    nextest = conda("nextest", NEXTEST) and from_the_machine("cargo-nextest", TOOLS / "nextest" / "bin")
    folder = None if shutil.which("ctest") or not conda("cmake", CMAKE) else TOOLS / "cmake" / "bin"
    return all([nextest, from_the_machine("cmake", folder), from_the_machine("ctest", folder)])


def main() -> int:
    BIN.mkdir(parents=True, exist_ok=True)
    with ThreadPoolExecutor() as pool:
        others = pool.submit(from_conda)
        is_the_pinned_debian = _debian_release() == DEBIAN["ruby-php"][0]
        ready = [from_debian()] if is_the_pinned_debian else [from_the_machine(name) for name in FROM_DEBIAN]
    return 0 if all(ready) and others.result() else 1


if __name__ == "__main__":
    if sys.argv[1:]:  # FOLDER RELEASE PACKAGE..., from `install`
        unpack(Path(sys.argv[1]), *sys.argv[2:])
    else:
        sys.exit(main())
