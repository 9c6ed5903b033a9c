"""Runs the project's programs, from the folder that WEFT_BIN names."""

import base64
import json
import os
import re
import struct
import subprocess
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BIN = Path(os.environ["WEFT_BIN"])
DEFERRED = ROOT / "bench/frames/deferred.json"
# The least that the demo can draw with all its passes.
SMALL_DEMO = ["--headless", "--size", "96x54", "--msaa", "1", "--shadow-size", "64", "--hide", "grass"]


def run(program: str, *arguments: object, status: int = 0) -> str:
    """Gives what the program wrote to both its outputs."""
    done = subprocess.run([BIN / program, *map(str, arguments)], stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
                          encoding="utf-8", timeout=600, check=False)
    assert done.returncode == status, done.stdout
    return done.stdout


def write_triangle(path: Path) -> Path:
    corners = base64.b64encode(struct.pack("<9f", 0, 0, 0, 1, 0, 0, 0, 1, 0)).decode()
    path.write_text(json.dumps({
        "asset": {"version": "2.0"}, "scenes": [{"nodes": [0]}], "nodes": [{"mesh": 0}],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0}}]}],
        "accessors": [{"bufferView": 0, "componentType": 5126, "count": 3, "type": "VEC3", "min": [0, 0, 0],
                       "max": [1, 1, 0]}],
        "bufferViews": [{"buffer": 0, "byteLength": 36}],
        "buffers": [{"byteLength": 36, "uri": "data:application/octet-stream;base64," + corners}]}))
    return path


class ServingDemo:
    """The demo, serving on a port that the system picked. It draws one triangle, so that its frames come quickly."""

    def __init__(self) -> None:
        with tempfile.TemporaryDirectory() as folder:
            model = write_triangle(Path(folder) / "triangle.gltf")
            self.process = subprocess.Popen([BIN / "weft-demo", model, *SMALL_DEMO, "--serve", "0"],
                                            stdout=subprocess.PIPE, text=True)
            line = self.process.stdout.readline()
        found = re.fullmatch(r"Serving on http://127\.0\.0\.1:(\d+)/\n", line)
        if not found:
            self.stop()
            raise AssertionError(f"the demo said {line!r}")
        self.port = int(found[1])

    def stop(self) -> None:
        self.process.kill()
        self.process.communicate()
