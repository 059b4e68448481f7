"""Make docs/board.png anew. It needs Chromium: python tests/draw_board.py"""

import shutil
import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright

from harness import ledgerly
from harness.board import Board
from harness.project import Project

PICTURE = Path(__file__).parents[1] / "docs/board.png"

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
        project = Project.create(Path(scratch) / "ledgerly")
        ledgerly.fill(project)
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1440, "height": 680})
        board = Board(project)
        try:
            board.post("/items/WORK-007/sign-off")
            page.goto(board.url)
            page.wait_for_selector("#live.on")
            page.screenshot(path=PICTURE)
        finally:
            board.stop()
