"""Small real packages, which the real package managers install with no network."""

import hashlib
import json
import os
import zipfile
from pathlib import Path

from harness import outside

# The least that pip needs for `install -e .`, in place of a build backend from a registry.
BACKEND = """\
import os, zipfile

def build_editable(folder, *_, **__):
    name, info = "shop-1-py3-none-any.whl", "shop-1.dist-info"
    with zipfile.ZipFile(f"{folder}/{name}", "w") as wheel:
        wheel.writestr("shop.pth", os.path.abspath("src"))
        wheel.writestr(f"{info}/METADATA", "Metadata-Version: 2.1\\nName: shop\\nVersion: 1\\n")
        wheel.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\\nRoot-Is-Purelib: true\\n")
        wheel.writestr(f"{info}/entry_points.txt", "[console_scripts]\\nprice = shop:main\\n")
        wheel.writestr(f"{info}/RECORD", "")
    return name
"""
BACKENDS = {
    "pip": 'requires = []\nbuild-backend = "backend"\nbackend-path = ["."]',
    "uv": 'requires = ["uv_build"]\nbuild-backend = "uv_build"',
    "poetry": 'requires = ["poetry-core"]\nbuild-backend = "poetry.core.masonry.api"',
}
SHOP = "from rates import RATE\n\nPRICE = 10 * RATE\n\n\ndef main():\n    print(PRICE)\n"
SHOP_TEST = """\
import unittest

import shop


class Shop(unittest.TestCase):
    def test_price(self):
        self.assertEqual(shop.PRICE, 20)
"""


def wheel(folder, name, text, version=1):
    """A wheel with one module."""
    file, info = Path(folder, f"{name}-{version}-py3-none-any.whl"), f"{name}-{version}.dist-info"
    file.parent.mkdir(parents=True, exist_ok=True)
    files = {
        f"{name}.py": text,
        f"{info}/METADATA": f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n",
        f"{info}/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
    }
    files[f"{info}/RECORD"] = "".join(f"{path},,\n" for path in (*files, f"{info}/RECORD"))
    with zipfile.ZipFile(file, "w") as archive:
        for path, content in files.items():
            archive.writestr(path, content)
    return file


def use(project, *tools):
    """Put them on PATH, with their settings and caches in a scratch home."""
    home = project.root.parent / "home"
    home.mkdir(exist_ok=True)
    folders = [os.path.dirname(outside.get(tool)) for tool in tools]
    own = ("XDG_C", "XDG_D", "UV_", "POETRY_", "PIP_", "npm_", "NPM_", "CONDA")
    project.env = {key: value for key, value in project.env.items() if not key.startswith(own)}
    project.env |= {
        "PATH": os.pathsep.join(
            [project.env["PATH"].split(os.pathsep)[0], *folders, project.env["PATH"]]
        ),
        "HOME": str(home),
        "UV_OFFLINE": "1",
        "PIP_NO_INDEX": "1",
        "PIP_DISABLE_PIP_VERSION_CHECK": "1",
        "POETRY_KEYRING_ENABLED": "false",
        "npm_config_offline": "true",
        "npm_config_update_notifier": "false",
    }
    return home


def sh(project, script):
    ran = project.execute("bash", "-ec", script)
    assert ran.exit_code == 0, ran.text
    return ran.text


def python_shop(project, tool):
    """A package in src/ that needs `rates`. Beside that are `taxes`, and a newer `rates`."""
    wheels = project.root.parent / "wheels"
    rates = wheel(wheels, "rates", "RATE = 2\n")
    wheel(wheels, "taxes", "TAX = 0\n")
    wheel(wheels / "newer", "rates", "RATE = NEWER = 2\n", version=2)
    project.write(
        "pyproject.toml",
        '[project]\nname = "shop"\nversion = "1"\nrequires-python = ">=3.11"\n'
        f'dependencies = ["rates @ {rates.as_uri()}"]\n\n[build-system]\n{BACKENDS[tool]}\n',
    )
    project.write("backend.py", BACKEND)
    project.write("src/shop/__init__.py", SHOP)
    project.write("tests/test_shop.py", SHOP_TEST)
    project.write(".gitignore", ".venv/\n__pycache__/\n")
    return wheels


def node_shop(project, link):
    """Two packages of one workspace. The test of `app` imports `rates` by its name."""
    manifests = {
        ".": {"name": "shop", "private": True, "workspaces": ["packages/*"]},
        "packages/rates": {"name": "rates", "version": "1.0.0", "bin": {"rate": "cli.js"}},
        "packages/app": {"name": "app", "version": "1.0.0", "dependencies": {"rates": link}},
    }
    manifests["packages/app"]["scripts"] = {"test": "rate && node --test"}
    for folder, values in manifests.items():
        project.write(f"{folder}/package.json", json.dumps(values))
    project.write("pnpm-workspace.yaml", "packages: [packages/*]\n")
    project.write("packages/rates/index.js", "exports.rate = 2;\n")
    project.write("packages/rates/cli.js", '#!/usr/bin/env node\nrequire(".");\n').chmod(0o755)
    project.write(
        "packages/app/app.test.js",
        'require("node:test")("rate", () => require("assert").equal(require("rates").rate, 2));\n',
    )
    project.write(".gitignore", "node_modules/\n")


def state_of(*folders):
    """Each file and link, but for what git and gatework keep."""
    found = {}
    for top in folders:
        for folder, inner, files in os.walk(top):
            inner[:] = set(inner) - {".git", ".gatework"}
            for file in (Path(folder, name) for name in (*inner, *files)):
                if file.is_symlink():
                    found[file] = os.readlink(file)
                elif file.is_file():
                    found[file] = hashlib.md5(file.read_bytes()).hexdigest()
    return found
