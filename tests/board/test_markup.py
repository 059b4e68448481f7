"""No Markdown gives a tag, an attribute or a link that the board did not choose."""

from html.parser import HTMLParser
from pathlib import Path
from types import SimpleNamespace

from hypothesis import given, settings
from hypothesis import strategies as st

from gatework.board import markup

TAGS = "a p em strong s code pre ul ol li span blockquote br hr h2 h3 h4 h5 h6"
PIECES = [
    *("[a](", "![a](", ")", "<", ">", '"', "[[WORK-1", "]]", "|", "`", "```", "\n", "\n\n", " "),
    *("javascript:", "java&#9;script:", "vbscript:", "data:", "file:", "//x", "https://x", "/"),
    *("<script>", "<img src=x ", "onerror=x", "<!--", "-->", "- [x] ", "# ", "[a]: ", "[a]", "\\"),
]


class Strict(HTMLParser):
    def handle_starttag(self, tag, attrs):
        assert tag in TAGS.split()
        assert dict(attrs).keys() <= {"href", "rel", "title", "class", "role", "aria-label", "id"}
        assert dict(attrs).get("href", "/items/").startswith(("https:", "/items/", "#h-"))
        assert dict(attrs).get("id", "h-").startswith("h-")


@settings(max_examples=500)
@given(st.lists(st.sampled_from(PIECES), max_size=14).map("".join))
def test_any_markdown_is_harmless(text):
    nowhere = Path(__file__).with_name("nowhere")
    project = SimpleNamespace(root=nowhere, work=nowhere)
    Strict().feed(markup.html(project, nowhere, text, is_main=True))
