"""Whatever mix of files an agent leaves, and whenever the loop is killed, nothing is lost."""

import os
import random
import signal
from pathlib import Path

import pytest

pytestmark = [pytest.mark.long, pytest.mark.posix]

SECRET = "sk-live-4f9a8b7c"
# The tests print the secret, and need each file that `needed` lists.
CHECK = "cat .env 2>/dev/null; for file in $(cat needed); do grep -q work $file || exit 1; done\n"
# For each kind of file: where the Nth is, and what the agent does before and after writing it.
KINDS = {
    "tracked": ("src/app.py", "", ""),
    "untracked": ("src/new-{}.txt", "", ""),
    "staged": ("src/staged-{}.txt", "", "git add -A"),
    "committed": ("src/own-{}.txt", "", "git add -f . .env; git commit -qm Mine"),
    "ignored": ("src/lib/{}.txt", "mkdir -p src/lib", ""),
    "nested": ("web/{}.txt", "git init -q web", ""),
    "submodule": ("vendored/{}.txt", "", ""),
}
WEIGHTS = (3, 3, 2, 2, 3, 2, 1)


def kill_at_a_git_call(project, folder):
    """The loop is killed just before or just after its git call number $LAST."""
    shim = folder / "git"
    shim.write_text(
        "#!/bin/sh\n"
        '[ $PPID = "$(cat "$OUT/loop" 2>/dev/null)" ] || exec $GIT "$@"\n'
        'echo >> "$OUT/calls"\n'
        '[ $(wc -l < "$OUT/calls") -ge $LAST ] || exec $GIT "$@"\n'
        '[ $((LAST % 2)) = 0 ] || $GIT "$@"\n'
        "kill -KILL $PPID\n"
    )
    shim.chmod(0o755)
    real = project.execute("sh", "-c", "command -v git").out.strip()
    return {"GIT": real, "PATH": f"{folder}{os.pathsep}{project.env['PATH']}"}


@pytest.mark.parametrize("seed", range(12))
def test_each_file_is_on_the_target_or_kept_and_no_secret_is_in_any_ref(
    queue, project, tmp_path, seed
):
    chance = random.Random(seed)
    queue.add_submodule("vendored", "data.txt")
    project.write("check.sh", CHECK)
    project.write("needed", "")
    project.write(".gitignore", "lib/\n")
    project.write(".git/info/exclude", ".env\n" if seed % 2 else "")
    queue.configure(loop={"copy": [".env"]})
    script, written, needed = ['[ -e "$OUT/written" ] && exit'], set(), set()
    for number, kind in enumerate(chance.choices(list(KINDS), WEIGHTS, k=chance.randint(1, 5))):
        path, before, after = KINDS[kind]
        written.add(path := path.format(number))
        script += [before, f"echo work > {path}", after]
        if chance.random() < 0.6:
            needed.add(path)
            script.append(f"echo {path} >> needed")
    name = queue.add("\n".join([*script, 'tick; touch "$OUT/written"']))
    project.write(".gitignore", "lib/\n.env\n")
    project.write(".env", f"KEY={SECRET}\n")

    usual = dict(project.env)
    project.env |= kill_at_a_git_call(project, queue.out)
    for _ in range(2):
        (queue.out / "calls").write_text("")
        project.env["LAST"] = str(chance.randrange(1, 400))  # A whole run makes about that many.
        loop = queue.start("--attempts", "1")
        (queue.out / "loop").write_text(str(loop.pid))
        assert queue.finish(loop).exit_code in (-signal.SIGKILL, 0, 1)
    project.env = usual
    queue.run("--attempts", "1")

    standing = project.json("show", name)["loop"]
    place = Path(queue.run("--dry-run", "--json").json["worktrees"])
    for path in written:
        is_landed = queue.file(path) == "work\n"
        is_kept = standing["worktree"] and Path(standing["worktree"], path).exists()
        is_set_aside = path not in needed and list(place.glob(f"set-aside/*/{path}"))
        assert is_landed or is_kept or is_set_aside, (path, standing)
    can_land = not any(path.startswith(("web", "vendored")) for path in written) and not any(
        path.startswith("src/lib") for path in needed
    )
    assert standing["state"] == "landed" if can_land else standing["state"] in ("landed", "parked")
    cloning = (
        "clone",
        "--quiet",
        "--recursive",
        "--branch",
        "gatework/loop",
        ".",
        tmp_path / "new",
    )
    project.git("-c", "protocol.file.allow=always", *cloning)
    assert project.execute("sh", "check.sh", cwd=tmp_path / "new").exit_code == 0
    assert not queue.in_any_ref(SECRET)


def test_a_kill_while_a_submodule_is_cloned_parks_nothing(queue, project):
    queue.add_submodule("vendored", "data.txt")
    name, usual = queue.add("cat vendored/data.txt && work"), dict(project.env)
    project.env |= kill_at_a_git_call(project, queue.out)
    (queue.out / "git").write_text(
        '#!/bin/sh\n$GIT "$@" || exit\ncase "$*" in *clone*loop-work*) kill -KILL $PPID; esac\n'
    )
    assert queue.finish(queue.start()).exit_code == -signal.SIGKILL
    project.env = usual
    assert queue.outcomes() == {name: "landed"}
