"""Runs the commands that a page of the manual shows, and can write their output back into it.

A block marked `console live` holds commands, each after `$ ` and followed by its output. A `yaml`
block whose first line is `# NAME.yaml` is that file.
"""

import os
import re
import socket
import subprocess
from pathlib import Path

from product import BUILD

BLOCK = re.compile(r"^```console live\n(.*?)^```", re.M | re.S)
COMMAND = re.compile(r"^\$ ((?:.*\\\n)*.*)\n", re.M)
FILE = re.compile(r"^```yaml\n(# (\S+\.yaml)\n.*?)^```", re.M | re.S)

# What differs between machines or runs, such as lines of progress, and what a page has for it.
NEUTRAL = {
    r"(?m)^(\S+: )?\d+ finished, \d+ rejected, \d+ failed, \d+ to do.*\n": "",
    r"(?m)^[\w@]+: (calphad|sqs\S*|elastic|scheil|guide\d+)\n": "",
    r"\d{4}-\d\d-\d\d \d\d:\d\d:\d\d": "2027-01-15 09:00:00",
    r"process \d+": "process 4242",
    r"[\d.]+ GB in\s+(\S+),\s+quotas\s+aside": r"500 GB in \1, quotas aside",
    r"(?m) +$": "",
}


class Transcript:
    def __init__(self, page: Path, folder: Path, paths: dict[Path, str]):
        """The commands run in `folder`. `paths` gives the names that the page has for others."""
        self.page, self.folder = page, folder
        self.paths = paths | {folder: "/home/you"}
        self.text = page.read_text()
        self.commands = COMMAND.findall("".join(BLOCK.findall(self.text)))
        self.outputs: list[str] = []
        for text, name in FILE.findall(self.text):
            (folder / name).write_text(text)

    def run(self, start: str = "", status: int = 0) -> str:
        """Runs the next command, which must begin with `start`, and gives all that it printed."""
        command = self.commands[len(self.outputs)]
        assert command.startswith(start), command
        done = subprocess.run(
            ["bash", "-o", "pipefail", "-c", command],
            cwd=self.folder,
            env=os.environ | {"PATH": f"{BUILD}:{os.environ['PATH']}"},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=300,
        )
        assert done.returncode == status, f"{command}\n{done.stdout}"
        self.outputs.append(done.stdout)
        return done.stdout

    def finish(self) -> None:
        """Checks that no command is left. With HTEFLOW_REWRITE=1, puts the output in the page."""
        assert self.commands[len(self.outputs) :] == []
        if os.environ.get("HTEFLOW_REWRITE") != "1":
            return
        outputs = map(self.neutral, self.outputs)

        def rewritten(block: re.Match[str]) -> str:
            shown = "".join(
                f"$ {command}\n{next(outputs)}" for command in COMMAND.findall(block[1])
            )
            return f"```console live\n{shown}```"

        self.page.write_text(BLOCK.sub(rewritten, self.text))

    def neutral(self, output: str) -> str:
        for path, name in self.paths.items():
            output = output.replace(str(path), name)
        output = output.replace(f"on {socket.gethostname()}", "on login1")
        output = output.replace(f"error: {socket.gethostname()}:", "error: node1:")
        for pattern, replacement in NEUTRAL.items():
            output = re.sub(pattern, replacement, output)
        return output
