"""Search by meaning, with the real model, and without one."""

import contextlib
import http.server
import shutil
import sys
import threading
import tomllib
from pathlib import Path

import pytest
from packaging.requirements import Requirement

from gatework.features.search import model_files
from gatework.service.opening import open_at
from harness import outside
from harness.searching import write_record

pytestmark = pytest.mark.slow

CAPABILITIES = [
    "Export invoices as PDF",
    "Users sign in with a password",
    "Send a weekly summary by email",
    "Pages load within a second",
]


@pytest.fixture
def shop(project):
    project.real_processes = True  # The hub's client reads its settings once, on import.
    for number, name in enumerate(CAPABILITIES, 1):
        write_record(project, f"CAP-F-00{number}", name)
    return project


@pytest.fixture
def model(shop):
    """The shop has found its model once already."""
    outside.get("model")
    return model_files.locate(open_at(shop.root), insist=True)


@contextlib.contextmanager
def dead_hub():
    """The settings for a hub on loopback that hangs up, and the paths asked of it."""
    asked = []

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_HEAD(self):
            asked.append(self.path)
            self.close_connection = True  # With no answer, as when the network is down.

        do_GET = do_HEAD

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        address = f"http://127.0.0.1:{server.server_port}"
        # The developer's own proxy or offline mode must not keep a request from this hub.
        direct = {"NO_PROXY": "127.0.0.1", "no_proxy": "127.0.0.1", "HF_HUB_OFFLINE": "0"}
        yield {"HF_ENDPOINT": address, **direct}, asked
        server.shutdown()


@pytest.mark.needs("model")
def test_authentication_finds_signing_in_and_only_changes_are_embedded_again(shop, model):
    assert shop.json("search", "--words", "authentication")["results"] == []
    answer = shop.json("search", "authentication")
    assert (answer["mode"], answer["embedded"]) == ("meaning", 4)
    assert answer["results"][0]["id"] == "CAP-F-002"
    assert "CAP-F-001" not in [hit["id"] for hit in answer["results"]]

    write_record(shop, "CAP-F-002-v2", "Xyzzy", supersedes="CAP-F-002")
    ran = shop.ok("search", "authentication", "--json", env={"PYTHONPROFILEIMPORTTIME": "1"})
    assert ran.json["embedded"] == 1
    assert [hit["id"] for hit in ran.json["results"][:2]] == ["CAP-F-002-v2", "CAP-F-002"]
    assert "onnxruntime" in ran.err
    assert "huggingface_hub" not in ran.err


@pytest.mark.needs("model")
def test_a_cached_model_needs_no_network(shop, model):
    with dead_hub() as (env, asked):
        assert shop.json("search", "billing", env=env)["results"][0]["id"] == "CAP-F-001"
    assert asked == []


@pytest.mark.needs("model")
def test_a_folder_serves_as_the_model_and_a_damaged_one_falls_back(shop, model):
    shop.configure(search={"model": "./models/mini"})
    assert "no such folder" in shop.json("search", "password")["note"]
    shop.write("models/mini/tokenizer.json", Path(model.tokenizer).read_bytes())
    shop.write("models/mini/model.onnx", "not a model")
    answer = shop.json("search", "password", env={"HF_HUB_OFFLINE": "1"})
    assert (answer["mode"], answer["results"][0]["id"]) == ("words", "CAP-F-002")
    shutil.copyfile(model.weights, shop.root / "models/mini/model.onnx")
    assert shop.json("search", "speed")["results"][0]["id"] == "CAP-F-004"


def test_with_no_model_it_goes_by_words_says_so_and_does_not_keep_asking(shop, tmp_path):
    shop.configure(search={"model": "nobody/nothing"})
    with dead_hub() as (env, asked):
        env["HF_HOME"] = str(tmp_path / "hub")
        said = shop.ok("search", "password", env=env).out
        assert "CAP-F-002" in said
        assert "Searched by words only. The model nobody/nothing is not at hand" in said
        assert len(asked) == 1
        assert (shop.ok("search", "password", env=env).out, len(asked)) == (said, 1)
        assert shop.run("search", "--meaning", "password", env=env).exit_code == 2
        assert len(asked) == 2


def test_without_the_extra_it_goes_by_words_and_says_so(shop):
    shop.write("hide/sitecustomize.py", "import sys\nsys.modules['tokenizers'] = None\n")
    env = {"PYTHONPATH": str(shop.root / "hide")}
    said = shop.ok("search", "password", env=env).out
    assert "CAP-F-002" in said
    assert "The 'semantic' extra adds search by meaning" in said
    assert '".[semantic]"' in shop.run("search", "--meaning", "password", env=env).err


def test_on_a_python_with_no_onnxruntime_it_says_which_python_to_use(shop, monkeypatch):
    shop.real_processes = False
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    monkeypatch.setattr(model_files, "_ALWAYS_HAS_RUNTIME", (3, 10))  # So this Python is too new.
    said = shop.ok("search", "password").out
    assert "CAP-F-002" in said and "Python 3.13" in said
    assert shop.json("search", "--meaning", "password")["error"]["code"] == "no-runtime"


@pytest.mark.parametrize(
    ("python", "system", "machine", "has_wheel"),
    [
        ("3.11", "linux", "x86_64", True),
        ("3.13", "darwin", "x86_64", True),
        ("3.14", "darwin", "x86_64", False),
        ("3.14", "darwin", "arm64", True),
        ("3.14", "win32", "AMD64", True),
        ("3.15", "linux", "x86_64", False),
    ],
)
def test_the_extra_asks_for_onnxruntime_only_where_it_exists(python, system, machine, has_wheel):
    project = tomllib.loads((outside.REPOSITORY / "pyproject.toml").read_text("utf-8"))["project"]
    wanted = map(Requirement, project["optional-dependencies"]["semantic"])
    (runtime,) = (found for found in wanted if found.name == "onnxruntime")
    where = {"python_version": python, "sys_platform": system, "platform_machine": machine}
    assert runtime.marker.evaluate(where) == has_wheel


def test_a_hook_never_loads_the_model(shop):
    write_record(shop, "MEM-A-1", "Greet the user", kind="memory")
    session = shop.session()
    session.ok("start", shop.new(), "--cycle", "investigation")
    shop.env["PYTHONPATH"] = str(shop.root / "hide")
    for heavy in ("numpy", "onnxruntime", "tokenizers", "huggingface_hub"):
        shop.write(f"hide/{heavy}.py", "raise SystemExit(9)\n")
    assert "MEM-A-1" in session.hook("SessionStart", source="compact").context
