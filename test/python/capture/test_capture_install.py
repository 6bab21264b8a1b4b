"""The package installs with pip, without a network, and the installed copy works."""

import json
import shutil
import subprocess
import sys

import pytest
from capture_stubs import PACKAGE_FOLDER, parse_lines


@pytest.mark.parametrize("source", ["path", "git"])
def test_pip_installs_it(source, tmp_path, run_python, api):
    clone, target = tmp_path / "clone", tmp_path / "target"
    shutil.copytree(PACKAGE_FOLDER, clone / "lib/python", ignore=shutil.ignore_patterns("__pycache__", "build", "*.egg-info"))
    requirement = clone / "lib/python"
    if source == "git":
        identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"]
        for command in [["init"], ["add", "."], ["commit", "-m", "Add the package"]]:
            subprocess.run(["git", *identity, *command], cwd=clone, check=True, capture_output=True)
        requirement = f"git+{clone.as_uri()}#subdirectory=lib/python"
    offline = ["--no-index", "--no-build-isolation", "--no-cache-dir", "--disable-pip-version-check"]
    subprocess.run([sys.executable, "-m", "pip", "install", *offline, "--target", target, requirement], check=True)

    result = run_python(
        f"""
        from importlib.metadata import distribution
        from prefixscope_capture import capture
        import httpx

        capture(file="log.jsonl")
        httpx.post("{api.messages_url}", json=dict(messages=[]))
        print(distribution("prefixscope-capture").version, distribution("prefixscope-capture").requires)
        """,
        PYTHONPATH=str(target),
    )
    version = json.loads((PACKAGE_FOLDER / "../../package.json").read_text())["version"]
    assert result.stdout.split() == [version, "None"]
    assert (target / "prefixscope_capture/py.typed").exists()
    assert len(parse_lines((tmp_path / "log.jsonl").read_bytes())) == 1
