"""Runs a workflow, as it is written, under act: on this machine, with the native Action and local stand-ins."""

import json
import platform
import re
import shutil
import subprocess
from dataclasses import dataclass, field
from pathlib import Path

from live_support import PATIENCE_SECONDS, ROOT
from runner_github import REPOSITORY, TOKEN, GitHub, Json, Pull

OURS = "your-org/plan-triage"
STAND_INS = {
    "actions/checkout": "checkout",
    "actions/upload-artifact": "upload-artifact",
    "actions/download-artifact": "download-artifact",
    "hashicorp/setup-terraform": "setup",
    "gruntwork-io/terragrunt-action": "setup",
}
PROCESSORS = {"x86_64": "amd64", "aarch64": "arm64"}


def release(binary: Path, folder: Path, url: str) -> None:
    """Makes the archive and the native Action's files with the scripts that a real release uses."""
    shutil.copytree(ROOT / "native", folder / "native")
    subprocess.run(["strip", "-o", folder / "plan-triage", binary], check=True)
    system = f"linux-{PROCESSORS[platform.machine()]}"
    subprocess.run([ROOT / "scripts/pack-release", "plan-triage", system], cwd=folder, check=True)
    subprocess.run([ROOT / "scripts/pin-release", f"{url}/download"], cwd=folder, check=True)


@dataclass
class Run:
    id: int
    passed: bool
    log: str
    # All that the steps printed. The log may lack the last lines of one that failed.
    printed: str

    def outputs(self, name: str) -> list[str]:
        """Each value that a step gave this output."""
        return re.findall(rf"::set-output:: {name}=(.*)", self.log)


@dataclass
class Runner:
    github: GitHub
    url: str
    home: Path
    release: Path
    variables: dict[str, str]
    logs: list[str] = field(default_factory=list)

    def on_pull_request(self, workflow: str, pull: Pull) -> Run:
        event = {"action": "opened", "number": pull.number, "pull_request": pull.json()}
        run = self.run(workflow, "pull_request", event, pull.test_merge, f"refs/pull/{pull.number}/merge")
        self.github.runs.append(
            {
                "id": run.id,
                "head_sha": pull.head,
                "head_branch": pull.json()["head"]["ref"],
                "head_repository": {"full_name": REPOSITORY},
                "conclusion": "success" if run.passed else "failure",
            }
        )
        return run

    def on_main(self, workflow: str, name: str, **event: object) -> Run:
        return self.run(workflow, name, event, self.github.git("rev-parse", "main").strip(), "refs/heads/main")

    def run(self, workflow: str, name: str, event: Json, commit: str, ref: str) -> Run:
        number = len(self.logs) + 1
        folder = self.home / f"run-{number}"
        folder.mkdir()
        (folder / "workflow.yml").write_text(workflow)
        (folder / "event.json").write_text(json.dumps({"repository": {"default_branch": "main"}, **event}))
        transcript = folder / "transcript"
        transcript.touch()
        context = {
            "GITHUB_SERVER_URL": self.url,
            "GITHUB_API_URL": self.url,
            "GITHUB_GRAPHQL_URL": f"{self.url}/graphql",
            "GITHUB_REPOSITORY": REPOSITORY,
            "GITHUB_RUN_ID": number,
            "GITHUB_REF": ref,
            "SHA_REF": commit,
            "ORIGIN": self.github.origin.as_uri(),
            "ARTIFACTS": self.github.artifacts,
            "TRANSCRIPT": transcript,
        }
        command = ["act", name, "--workflows=workflow.yml", "--eventpath=event.json", f"--secret=GITHUB_TOKEN={TOKEN}"]
        command += ["--platform=ubuntu-latest=-self-hosted", "--container-daemon-socket=-", "--no-skip-checkout"]
        command += ["--no-cache-server", "--cache-server-addr=127.0.0.1", "--artifact-server-addr=127.0.0.1"]
        command += [f"--env={variable}={value}" for variable, value in context.items()]
        command += [f"--local-repository={action}={path}" for action, path in self.actions(workflow).items()]
        output: Json = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        done = subprocess.run(command, cwd=folder, env=self.variables, timeout=PATIENCE_SECONDS, **output)
        self.logs.append(done.stdout)
        return Run(number, done.returncode == 0, done.stdout, transcript.read_text())

    def actions(self, workflow: str) -> dict[str, Path]:
        """A folder for each action that is used, so that act fetches none. The native Action replaces the container."""
        folders = {name: ROOT / "tests/workflows/actions" / folder for name, folder in STAND_INS.items()}
        used = re.findall(r"(?m)^[ -]*uses: ([^/]+/[^/@]+)(/native)?@(\S+)", workflow)
        folders[OURS] = self.release if any(native for _, native, _ in used) else self.release / "native"
        return {f"{name}@{ref}": folders[name] for name, _, ref in used}
