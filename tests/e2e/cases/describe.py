"""The man pages, completions and schema, each read by the program that it is meant for."""

import json
import os
import pty
import re
import select
import shutil
import subprocess
import time

from harness import PATIENCE, ROOT, Skip, case, has, same


def need(program):
    if not shutil.which(program):
        raise Skip(f"{program} is not installed")
    return program


def tools(w):
    return re.findall(r"^  ([a-z]+) +\S", w.run("--help"), re.M)


def options(text):
    return set(re.findall(r"^ +(--[a-z0-9-]+)", text, re.M))


@case("sqlite")
def man_pages_have_every_option_and_no_warning(w):
    def formatted(*words):
        done = subprocess.run(
            [need("groff"), "-man", "-ww", "-Tutf8", "-P-cbou", "-rLL=400n"],
            input=w.run("describe", "man", *words),
            capture_output=True,
            encoding="utf-8",
        )
        same((words, done.stderr), (words, ""))
        return done.stdout

    has(formatted(), *(f"dimkit-{tool}(1)" for tool in tools(w)))
    for tool in tools(w):
        usage, page = w.run(tool, "--help"), formatted("--tool", tool)
        same(options(page), options(usage))
        has(page, re.search("Example: (.*)", usage)[1])


@case("sqlite")
def bash_completes_tools_options_and_choices(w):
    w.file(w.run("describe", "bash"), "dimkit.bash")

    def completed(*words):
        script = """compopt() { echo files; }; . ./dimkit.bash
          COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
          _dimkit "$1" "${@: -1}" "${@: -2:1}"; echo "${COMPREPLY[@]}" """
        command = ["bash", "-c", script, "bash", *words]
        return subprocess.check_output(command, cwd=w.folder, encoding="utf-8").split()

    same(completed("dimkit", "loo"), ["lookup"])
    same(completed("dimkit", "load", "--mode", ""), ["full", "append", "upsert", "sync"])
    same(completed("/usr/bin/dimkit-load", "--mode", "=", "u"), ["upsert"])
    same(
        completed("dimkit", "load", "--source", "a") + completed("dimkit", "run", ""), ["files"] * 2
    )
    same(completed("dimkit", "load", "--table", ""), [])
    same(set(completed("dimkit", "delta", "--")), options(w.run("delta", "--help")) | {"--help"})


@case("sqlite")
def zsh_completes_at_its_prompt(w):
    w.file(w.run("describe", "zsh"), "functions/_dimkit")
    w.file("", "sales.csv")
    w.file("fpath=($PWD/functions $fpath); autoload compinit; compinit -u -D", ".zshrc")
    typed = "dimkit loa\t--mod\tu\t--source sal\t\ndimkit-scd --deletes c\t\n"
    typed += "".join(f"dimkit {tool} --hel\t\n" for tool in tools(w))
    for name in ("dimkit", "dimkit-scd"):
        os.chmod(w.file('#!/bin/sh\necho "$@" >>said\n', f"bin/{name}"), 0o755)
    terminal, theirs = pty.openpty()
    env = {"ZDOTDIR": str(w.folder), "TERM": "xterm", "PATH": f"{w.folder}/bin:/usr/bin:/bin"}
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
    command = [shutil.which(need("zsh")), "-di"]
    with subprocess.Popen(command, cwd=w.folder, env=env, start_new_session=True, **streams) as zsh:
        os.write(terminal, f"{typed}exit\n".encode())
        deadline = time.monotonic() + PATIENCE
        while zsh.poll() is None and time.monotonic() < deadline:
            if select.select([terminal], [], [], 0.02)[0]:
                os.read(terminal, 65536)
        zsh.kill()
    os.close(terminal)
    os.close(theirs)
    same(
        (w.folder / "said").read_text().splitlines(),
        ["load --mode=upsert --source sales.csv", "--deletes close"]
        + [f"{tool} --help" for tool in tools(w)],
    )


@case("sqlite")
def schema_takes_the_shipped_jobs_and_refuses_mistakes(w):
    try:
        import jsonschema
        import yaml
    except ImportError as missing:
        raise Skip(str(missing)) from None

    class Loader(yaml.SafeLoader):
        """As editors read YAML: `on` and dates are text."""

        yaml_implicit_resolvers = {
            first: [(tag, form) for tag, form in resolvers if not tag.endswith("timestamp")]
            for first, resolvers in yaml.SafeLoader.yaml_implicit_resolvers.items()
            if first != "o"
        }

    schema = json.loads(w.run("describe", "schema"))
    jsonschema.Draft7Validator.check_schema(schema)
    validator = jsonschema.Draft7Validator(schema)
    for path in [ROOT / "templates/starter/dimkit.yml", *ROOT.glob("dims/*.yml")]:
        validator.validate(yaml.load(path.read_text(encoding="utf-8"), Loader))
    load = "load: {source: a.csv, table: t, "
    for step, is_valid in {
        load + "mode: '${MODE}', key: 'a,b', rename: [{a: b}, c=d], no-trim: true}": True,
        "periods: ": True,
        "{job: other.yml, set: {A: 1}, name: other}": True,
        load + "mode: merge}": False,
        load + "mode: full, keys: [a]}": False,
        load + "key: [a]}": False,
        load + "mode: full, lookups: [{in-tabel: d}]}": False,
        "{periods: {}, sql: {query: select 1}}": False,
        "runs: {}": False,
    }.items():
        same((step, validator.is_valid({"steps": [yaml.load(step, Loader)]})), (step, is_valid))
