"""Real VS Code, with the extension installed, on a copy of examples/cart and driven in Chromium."""

import json
import os
import shutil
import signal
import subprocess
import sys
from collections.abc import Mapping
from pathlib import Path

from tests.harness import need
from tests.runners import environments

CHECKOUT = Path(__file__).parents[2]
_SETTINGS = {
    "mouse.path": str(Path(sys.executable).with_name("mouse")),
    "workbench.colorTheme": "Default Dark Modern",
    "workbench.startupEditor": "none",
    "workbench.secondarySideBar.defaultVisibility": "hidden",
    "chat.disableAIFeatures": True,
    "editor.minimap.enabled": False,
    "terminal.integrated.gpuAcceleration": "off",
    "files.autoSave": "off",
    "git.enabled": False,
    "telemetry.telemetryLevel": "off",
    "extensions.autoCheckUpdates": False,
    "extensions.ignoreRecommendations": True,
    "security.workspace.trust.startupPrompt": "never",
}


def build_extension() -> Path:
    need(shutil.which("npm"), "npm")
    subprocess.run([CHECKOUT / "scripts/vsix.sh"], check=True, stdout=sys.stderr)
    return CHECKOUT / "editors/vscode/dist/mouse.vsix"


def drive(project: Path, environ: Mapping[str, str], work: Path) -> dict:
    """Returns what vscode.cjs saw. Its screenshots are left in `work`."""
    need(chromium := shutil.which("chromium"), "Chromium")
    prefix = environments.on_demand(environments.CODE_SERVER)
    shutil.copytree(CHECKOUT / "examples/cart", project, dirs_exist_ok=True)
    for scope in ("User", "Machine"):
        (work / "data" / scope).mkdir(parents=True)
        (work / "data" / scope / "settings.json").write_text(json.dumps(_SETTINGS))
    program = [
        prefix / "bin/code-server",
        f"--user-data-dir={work}/data",
        f"--config={work}/config.yaml",
    ]
    variables = {**environ, "PATH": f"{prefix}/bin:{environ['PATH']}", "EXTENSIONS_GALLERY": "{}"}
    subprocess.run([*program, "--install-extension", build_extension()], env=variables, check=True)
    options = "--bind-addr=127.0.0.1:0 --auth=none --disable-telemetry --disable-update-check"
    server = subprocess.Popen(
        [*program, *options.split()],
        env=variables,
        stdout=subprocess.PIPE,
        text=True,
        start_new_session=True,
    )
    try:
        address = next(line for line in server.stdout if "HTTP server listening" in line).split()[
            -1
        ]
        script = ["node", Path(__file__).with_name("vscode.cjs"), chromium, address, project, work]
        modules = {"NODE_PATH": str(environments.node_modules())}
        return json.loads(subprocess.check_output(script, env={**environ, **modules}))
    finally:
        os.killpg(server.pid, signal.SIGTERM)
        server.communicate()
