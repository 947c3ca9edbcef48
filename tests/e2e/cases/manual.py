"""The manual's examples run as shown, and its options and links exist."""

import os
import re
import subprocess
from pathlib import Path

from harness import ROOT, SANITIZERS, case, same

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    text = "".join(re.findall(rf"```{language}\n(.*?)```", page.read_text("utf-8"), re.S))
    return text.replace("\\\n", "")


def replay(w, name, least):
    """Run a page's console examples in order; `cat` shows a file, which is written."""
    examples = re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", blocks(ROOT / name, "console"), re.M)
    assert len(examples) >= least
    path = os.pathsep.join([str(Path(w.dimkit).parent), os.environ["PATH"]])
    for command, shown in examples:
        if command.startswith("cat "):
            w.file(shown, command.split()[1])
            continue
        done = subprocess.run(
            ["bash", "-c", command],
            cwd=w.folder,
            env={**os.environ, **SANITIZERS, "PATH": path},
            capture_output=True,
            encoding="utf-8",
        )
        same(*(re.sub(r" \([\d.]+ s\)", "", text) for text in (done.stdout + done.stderr, shown)))


@case("sqlite")
def tutorial(w):
    replay(w, "docs/tutorial.md", 12)


@case("sqlite")
def slowly_changing_dimensions(w):
    w.configure()
    replay(w, "docs/slowly-changing-dimensions.md", 10)


@case("sqlite")
def previewing(w):
    replay(w, "docs/preview.md", 2)


@case("sqlite")
def replaying(w):
    w.configure()
    replay(w, "docs/replay.md", 5)


@case("sqlite")
def every_option_that_is_named_exists(w):
    tools = re.findall(r"^  ([a-z]+)  ", w.run("--help"), re.M)
    options = {
        tool: set(re.findall(r"--[a-z][\w-]*", w.run(tool, "--help"))) | {"--help"}
        for tool in tools
    }
    commands = [
        re.split("[;&|#]", re.sub("\".*?\"|'.*?'", "", line))[0].split()
        for page in PAGES
        for line in re.findall(r"^dimkit [a-z].*", blocks(page, "sh"), re.M)
    ]
    assert len(commands) > 40
    for _, tool, *words in commands:
        same({word for word in words if word.startswith("--")} - options[tool], set())


@case("sqlite")
def links_lead_somewhere(w):
    broken = []
    for page in PAGES:
        for link in re.findall(r"\]\((?!https?:)([^)]+)\)", page.read_text("utf-8")):
            name, _, anchor = link.partition("#")
            target = page.parent / name if name else page
            headings = (
                re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.M)
                if target.is_file()
                else None
            )
            anchors = [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings or []]
            if headings is None or (anchor and anchor not in anchors):
                broken.append(f"{page.name}: {link}")
    same(broken, [])
