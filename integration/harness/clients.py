"""Installs the real clients under TEST_HOME, each when first needed. Run as a module, it gets all that CI uses."""

import fcntl
import hashlib
import os
import shutil
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from harness.server import ROOT, TEST_HOME

SOURCES = ROOT / "integration" / "clients"
THRIFT_COMPILER = "thrift-compiler=0.22"


def hive_jars(version: str, *modules: str) -> list[str]:
    return [f"org.apache.hive:hive-{module}:{version}" for module in modules]


# Hive's own dependency lists would fetch most of Hadoop, so these name just the jars that beeline and JDBC load.
COMMON_JARS = [
    "com.google.guava:guava:19.0",
    "com.zaxxer:HikariCP:5.1.0",
    "commons-cli:commons-cli:1.5.0",
    "commons-io:commons-io:2.16.1",
    "commons-lang:commons-lang:2.6",
    "commons-logging:commons-logging:1.2",
    "jline:jline:2.14.6",
    "net.sf.supercsv:super-csv:2.2.0",
    "org.apache.commons:commons-lang3:3.17.0",
    "org.apache.hadoop:hadoop-client-api:3.4.1",
    "org.apache.hadoop:hadoop-client-runtime:3.4.1",
    "org.slf4j:slf4j-api:1.7.36",
    "org.slf4j:slf4j-nop:1.7.36",
]
JARS = {
    "2.3.10": [
        *hive_jars("2.3.10", "beeline", "cli", "common", "jdbc", "metastore", "serde", "service", "service-rpc"),
        "org.apache.hive:hive-storage-api:2.4.0",
        "org.apache.hive.shims:hive-shims-common:2.3.10",
        "org.apache.hive.shims:hive-shims-0.23:2.3.10",
        "org.apache.thrift:libthrift:0.16.0",
        "org.apache.httpcomponents:httpclient:4.5.14",
        "org.apache.httpcomponents:httpcore:4.4.16",
        "org.apache.curator:curator-client:2.7.1",
        "com.google.guava:guava:14.0.1",
        "commons-codec:commons-codec:1.17.1",
    ],
    "3.1.3": [*hive_jars("3.1.3", "beeline"), "org.apache.hive:hive-jdbc:3.1.3:standalone"],
    # Maven Central has no beeline 4.1.0, and later ones need Java 21, so beeline 3 drives this driver.
    "4.1.0": [
        *hive_jars("3.1.3", "beeline"),
        "org.apache.hive:hive-jdbc:4.1.0:standalone",
    ],
}


def run(*command: str | Path, cwd: Path, env: dict[str, str] | None = None) -> None:
    if not shutil.which(command[0]):
        raise RuntimeError(f"these tests need the program {command[0]}")
    subprocess.run(command, cwd=cwd, env={**os.environ, **(env or {})}, check=True)


def installed(name: str, recipe: str, install: Callable[[Path], None]) -> Path:
    """The folder that `install` has filled. It is filled again when the recipe changes."""
    folder = TEST_HOME / "clients" / name
    folder.parent.mkdir(parents=True, exist_ok=True)
    stamp = folder / f"installed-{hashlib.sha256(recipe.encode()).hexdigest()[:16]}"
    with (folder.parent / f"{name}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not stamp.exists():
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir()
            install(folder)
            stamp.touch()
    return folder


def copy_sources(name: str, build: Callable[[Path], None]) -> Path:
    def install(folder: Path) -> None:
        shutil.copytree(SOURCES / name, folder, dirs_exist_ok=True)
        build(folder)

    return installed(name, "".join(path.read_text() for path in sorted((SOURCES / name).iterdir())), install)


def class_path(version: str) -> str:
    """Of one release's beeline and JDBC driver."""

    def item(jar: str) -> str:
        parts = zip(("groupId", "artifactId", "version", "classifier"), jar.split(":"), strict=False)
        return f"<artifactItem>{''.join(f'<{tag}>{value}</{tag}>' for tag, value in parts)}</artifactItem>"

    def fetch(name: str, jars: list[str]) -> str:
        pom = (SOURCES / "pom.xml").read_text().replace("<!-- jars -->", "".join(map(item, jars)))

        def install(folder: Path) -> None:
            (folder / "pom.xml").write_text(pom)
            run("mvn", "--batch-mode", "--quiet", "dependency:copy", cwd=folder)

        return f"{installed(name, pom, install)}/*"

    return os.pathsep.join([fetch(f"hive-{version}", JARS[version]), fetch("jars", COMMON_JARS)])


def java(version: str, *arguments: str | Path) -> list[str]:
    """The command that starts a short-lived JVM with one release's jars."""
    quick = ["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-Xshare:auto"]
    opens = [f"--add-opens=java.base/java.{package}=ALL-UNNAMED" for package in ("net", "nio")]
    return ["java", *quick, *opens, "-cp", f"{class_path(version)}{os.pathsep}{java_checks()}", *map(str, arguments)]


def java_checks() -> Path:
    def build(folder: Path) -> None:
        run("javac", "-proc:none", "-cp", class_path("4.1.0"), "-d", ".", *folder.glob("*.java"), cwd=folder)

    return copy_sources("java", build)


def python(name: str) -> Path:
    """The bin folder of a virtual environment with clients/NAME.txt installed. Their pins conflict, so each has one."""
    requirements = SOURCES / f"{name}.txt"

    def install(folder: Path) -> None:
        uv = (sys.executable, "-m", "uv", "--quiet")
        run(*uv, "venv", "--python", sys.executable, "venv", cwd=folder)
        run(
            *uv,
            "pip",
            "install",
            "--python",
            "venv",
            "-r",
            requirements,
            "--excludes",
            SOURCES / "excluded.txt",
            cwd=folder,
            env={"UV_NATIVE_TLS": "true"},
        )

    return installed(name, requirements.read_text(), install) / "venv" / "bin"


def node() -> Path:
    return copy_sources("node", lambda folder: run("npm", "install", "--silent", "--no-audit", "--no-fund", cwd=folder))


def go() -> Path:
    return copy_sources("go", lambda folder: run("go", "build", "-o", "check", cwd=folder)) / "check"


def with_thrift_compiler() -> dict[str, str]:
    """An environment for thrift/generate."""

    def install(folder: Path) -> None:
        run("micromamba", "create", "-qy", "-p", folder / "env", "-c", "conda-forge", THRIFT_COMPILER, cwd=folder)

    return {**os.environ, "THRIFT": str(installed("thrift", THRIFT_COMPILER, install) / "env" / "bin" / "thrift")}


def program(name: str, package: str) -> Path:
    """A program from Debian's packages. Only root gets it installed."""
    path = f"{os.environ['PATH']}{os.pathsep}/usr/sbin"
    if not shutil.which(name, path=path) and os.geteuid() == 0 and shutil.which("apt-get"):
        quiet = {"DEBIAN_FRONTEND": "noninteractive"}
        run("apt-get", "update", "-qq", cwd=ROOT)
        run("apt-get", "install", "-qq", "--no-install-recommends", package, cwd=ROOT, env=quiet)
    if not (found := shutil.which(name, path=path)):
        raise RuntimeError(f"these tests need the program {name}, from the package {package}")
    return Path(found)


def chromium() -> dict[str, Any]:
    """Playwright's options for launching a browser that asks no other host for anything."""
    quiet = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
    return {"executable_path": program("chromium", "chromium"), "args": quiet}


def install_all() -> None:
    for version in JARS:
        java(version)
    python("dbt")
    node()
    go()
    program("slapd", "slapd")
    chromium()


if __name__ == "__main__":
    install_all()
