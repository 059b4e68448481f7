"""The board over HTTP: who it serves, what it shows, and what it leaves alone."""

import os
import re
import socket
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from harness import documents
from harness.board import Board, Running

pytestmark = pytest.mark.slow


def listening(pid):
    """The addresses that a process's own TCP sockets listen on, as the kernel has them."""
    own = psutil.Process(pid).net_connections("tcp")
    return [tuple(one.laddr) for one in own if one.status == psutil.CONN_LISTEN]


def test_it_listens_on_loopback_only_at_the_address_that_it_prints(project, running):
    board = running(Running(project, "board", "--port", "0", env={"BROWSER": "true"}))
    host, port = re.search(r"http://(.+):(\d+)/\?token=", board.line()).groups()
    assert listening(board.process.pid) == [("127.0.0.1", int(port))] == [(host, int(port))]


def test_ctrl_c_ends_it_cleanly_as_soon_as_it_has_printed_its_address(project):
    for _ in range(3):
        Board(project).stop()


def test_a_busy_port_is_named(project):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        ran = project.run("board", "--no-open", "--port", port)
    assert (ran.exit_code, ran.err) == (
        2,
        f"Port {port} is in use.\nNext: gatework board --port 0\n",
    )


def test_a_change_needs_the_token_the_host_and_the_origin(project, board):
    name = project.finished()
    close = f"/items/{name}/close-work"
    refused = [
        board.send("POST", close),
        board.post(close, x_gatework_token="wrong"),
        board.post(close, origin="http://example.invalid"),
        board.post(close, origin="null"),
        board.post(close, host="example.invalid", origin="http://example.invalid"),
        board.get("/", host=f"example.invalid:{board.port}"),
    ]
    assert [response.status for response in refused] == [403] * 6
    assert board.get(close).status == 404
    assert board.send("POST", close, "[1", x_gatework_token=board.token).status == 422
    assert board.token not in board.get(f"/?token={board.token}").text
    assert not project.is_closed(name)
    assert board.post(close).status == 200
    assert project.is_closed(name)


def test_a_broken_item_or_config_is_shown_and_hides_nothing_else(project, board):
    names = [project.new(title=title) for title in ("First", "Second", "Third")]
    project.replace(project.path(names[1]), "status:", "owner: [@sam]\nstatus:")
    page = board.get("/").words
    assert "First" in page and "Third" in page and page.count("card broken") == 1
    assert f"{project.path(names[1])}:4" in page
    assert f"{project.path(names[1])}:4" in board.get(f"/items/{names[1]}").words

    project.replace("config/gates.yaml", "check: observed", "check: obsrved")
    broken = board.get("/")
    assert broken.status == 200 and "config/gates.yaml" in broken.text and "obsrved" in broken.text
    project.replace("config/gates.yaml", "obsrved", "observed")
    project.configure("cycle-definitions", nodes={"staging": {}})
    assert 'aria-label="staging"' in board.get("/").text


def test_titles_and_markdown_stay_text_and_no_outside_file_is_served(project, board):
    name = project.new("--label", '"><b>', title="<script>alert(1)</script>")
    project.write("secret.md", "PRIVATE\n")
    project.write(f"{project.folder(name)}/plans/PLAN.md", "The plan\n")
    (project.root / project.folder(name) / "notes.md").symlink_to(project.root / "secret.md")
    body = (
        "<img src=x onerror=alert(1)>\n\n[a](JavaScript:alert(1)) [b](data:text/html,x) <b>c</b>\n"
        "![d](https://example.invalid/d.png) [e](../../../../secret.md) [f](plans/PLAN.md)\n"
        "[[WORK-9]] `[[WORK-8]]` <!-- unspoken -->\n"
    )
    project.write(project.path(name), f"{project.read(project.path(name))}\n## More\n{body}")
    page = board.get(f"/items/{name}")
    main = page.text.partition("<main")[2]
    assert not re.search(r"<(script|img|b)\b|PRIVATE", main + board.get("/").text.split("<main")[1])
    assert "<script>alert(1)</script>" in page.words and "unspoken" not in main
    assert re.findall(
        r'href="([^"]*)"', main.partition('id="text"')[2].partition("</section")[0]
    ) == [
        "https://example.invalid/d.png",
        f"/files/active/{name}/plans/PLAN.md",
        "/items/WORK-9",
    ]
    assert "script-src 'self';" in page.headers["content-security-policy"]
    assert "The plan" in board.get(f"/files/active/{name}/plans/PLAN.md").text
    outside = ("../../secret.md", "..%2F..%2Fsecret.md", project.root / "secret.md", "%00.md")
    for path in (*outside, f"active/{name}/notes.md"):
        assert board.get(f"/files/{path}").status == 404, path


def test_looking_runs_no_command_and_a_slow_close_holds_up_no_page(project, board, tmp_path):
    os.mkfifo(fifo := tmp_path / "fifo")
    project.configure(test_command=f"touch {tmp_path}/ran; cat {fifo}")
    name = project.finished()
    waiting = project.new("--blocked-by", name, title="Comes after")
    project.commit()
    page = board.get(f"/items/{name}").text
    assert "runs on <code>advance</code>, <code>check</code> or <code>close-work</code>" in page
    assert "Blocks" in page and "Comes after" in page
    assert not (tmp_path / "ran").exists() and project.git("status", "--short") == ""

    with ThreadPoolExecutor() as pool:
        closing = pool.submit(board.post, f"/items/{name}/close-work")
        with open(fifo, "w"):  # The test command waits until this is closed.
            blocked = board.get("/?flag=blocked").text
        assert closing.result().status == 200
    assert re.findall(r'href="/items/([\w-]+)', blocked) == [waiting]
    assert project.is_closed(name)


def test_only_a_persons_board_approves_and_signs_off(project, board, running):
    gates = {"agreed": {"check": "approval"}}
    project.add_cycle("agree", [{"name": "ASK", "exit_gates": ["agreed"]}, {"name": "DO"}], gates)
    name, done, agent = project.new(), project.finished(), project.session()
    project.ok("start", name, "--cycle", "agree")
    request = project.json("advance", name)["request"]["id"]

    agents = running(Board(project, env=agent.env))
    assert agents.started["acts_as"] == "agent"
    inbox = agents.get("/inbox").text
    assert "/respond" not in board.get("/inbox").text  # The buttons give every answer.
    assert "An agent started this board" in inbox and "Approve<" not in inbox
    for path, fields in {
        f"/requests/{request}/approve": {},
        f"/requests/{request}/respond": {"field.approved": "true"},
        f"/items/{done}/sign-off": {},
        f"/items/{done}/close-work": {"sign_off": "yes"},
    }.items():
        assert "Only a person may" in agents.post(path, fields).text, path

    assert board.post(f"/requests/{request}/reject", {"reason": " "}).status == 422
    assert board.post(f"/requests/{request}/reject", {"reason": "Too vague"}).status == 200
    assert "a person rejected it: Too vague" in board.post(f"/items/{name}/advance").text
    assert "answered already" in board.post(f"/requests/{request}/approve").text
    assert board.post(f"/items/{done}/close-work", {"sign_off": "yes"}).status == 200
    assert "a person's sign-off" in str(project.record(done))


def test_a_document_is_read_sent_back_and_mended_in_the_inbox(project, board):
    run = documents.new(project).to_consent()
    inbox = board.get("/inbox").text
    assert ">Use SQLite</h2>" in inbox and "Approve<" in inbox and ">revise</option>" in inbox
    assert '<textarea name="reason"' in inbox  # Enter sends no form from one.
    fields = {"field.decision": '"revise"', "field.notes": "Name the costs"}
    assert board.post(f"/requests/{run.asks}/respond", fields).status == 200

    inbox = board.get("/inbox").text
    assert re.search(r'name="field.edited"[^>]* type="checkbox" value="true"', inbox)
    project.replace(documents.PATH, "merged.", "merged. It costs disk.")
    mended = board.post(f"/requests/{run.advance().asks}/respond", {"field.edited": "true"})
    assert mended.status == 200 and project.phase(run.id) == "QA"
    trail = board.get(f"/items/{run.id}").text.partition('id="trail"')[2]
    assert re.search(r"Asked: consent.*Answered by person.*Name the costs.*REVISE", trail, re.S)


def test_a_held_run_stays_in_the_inbox_and_links_to_its_parent(project, board):
    for name, gate in {
        "inner": {"check": "approval"},
        "outer": {"check": "nested_run", "cycle": "inner"},
    }.items():
        phases = [{"name": "ASK", "exit_gates": [f"{name}_done"]}]
        project.add_cycle(name, phases, {f"{name}_done": gate}, node="none", chain={})
    step = project.json("run", "outer")
    outer, inner, request = step["id"], step["request"]["item"], step["request"]["id"]
    assert 'id="held"' not in board.get("/inbox").text
    board.post(f"/requests/{request}/reject", {"reason": "Too vague"})
    held = board.get("/inbox").text.partition('id="held"')[2]
    assert re.findall(r'href="/items/([\w-]+)', held) == [inner]
    assert "Too vague" in held and f"gatework advance {outer}" in held
    assert f'href="/items/{outer}"' in board.get(f"/items/{inner}").text
    assert f'href="/items/{inner}"' in board.get(f"/items/{outer}").text.partition('"nested"')[2]
    project.ok("abandon", inner, "--reason", "Not needed")
    assert f'href="/items/{inner}"' not in board.get("/inbox").text


def test_an_item_is_found_by_a_short_id_and_its_page_moves_it_on(project, board):
    _, name = project.new(), project.new()
    assert re.findall(r'href="/items/([\w-]+)', board.get("/?q=work-2").text) == [name]
    project.ok("start", name, "--cycle", "implementation")
    project.ok("advance", name)
    page = board.get(f"/items/{name}").text
    phase = page.partition('id="phase"')[2].partition("</section>")[0]
    assert "This phase: DO" in phase and 'class="prose"' in phase and 'class="fail"' in phase
    assert 'aria-label="Tick 1"' in page
    for wrong in ({"n": "1", "text": "It waves"}, {"n": "x", "text": "It greets"}):
        assert board.post(f"/items/{name}/tick", wrong).status == 422
    assert board.post(f"/items/{name}/tick", {"n": "1", "text": "It greets"}).status == 200
    assert "[x] It greets" in project.read(project.path(name))
