"""Serving the tools over stdio, with the official SDK."""

import json
from collections.abc import Callable
from typing import Any

import anyio
from mcp import types
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server

import gatework
from gatework.config.project import Project
from gatework.config.schemas import violations
from gatework.mcp import acting, reading
from gatework.mcp.tools import INSTRUCTIONS, TOOLS
from gatework.service.opening import open_project
from gatework.support import files, prose
from gatework.support.errors import GateworkError, did_you_mean, explained
from gatework.support.sealed import Json

_CALLS: dict[str, Callable[[Project, Json], Json]] = {
    "list": reading.list_,
    "show": reading.show,
    "new": acting.new,
    "edit": acting.edit,
    "step": acting.step,
    "check": acting.check,
    "run": acting.run,
    "respond": acting.respond,
}


def _checked(name: str, arguments: Json) -> Json:
    """The arguments, if they fit. The SDK's low-level server leaves that to us."""
    if name not in TOOLS:
        message = f"Unknown tool '{name[:80]}'{did_you_mean(name[:80], TOOLS)}"
        raise GateworkError("usage", message, "Call a tool from the list.")
    if len(json.dumps(arguments, ensure_ascii=False).encode("utf-8", "replace")) > files.MAX_BYTES:
        raise GateworkError("too-large", "The arguments pass the limit of 1 MiB.", "Shorten them.")
    given = {key: value for key, value in arguments.items() if value is not None}
    if faults := [message for _, message in violations(given, TOOLS[name].schema, name)]:
        message = prose.clip("; ".join(faults), 1000)
        raise GateworkError("usage", message, "Mend the arguments.")
    return given


def _answer(name: str, arguments: Json) -> Json:
    """The project is opened anew each time, as by a command: files and config may have changed."""
    try:
        given = _checked(name, arguments)
        return _CALLS[name](open_project(or_new=name == "new"), given)
    except Exception as caught:
        error = explained(caught)
        return {"error": {"code": error.code, "message": error.message, "fix": error.fix}}


async def _list_tools(
    ctx: ServerRequestContext[Any], params: types.PaginatedRequestParams | None
) -> types.ListToolsResult:
    tools = [
        types.Tool(
            name=name,
            description=tool.description,
            input_schema=tool.listed_schema,
            annotations=types.ToolAnnotations(read_only_hint=True) if tool.read_only else None,
        )
        for name, tool in TOOLS.items()
    ]
    return types.ListToolsResult(tools=tools)


async def _call_tool(
    ctx: ServerRequestContext[Any], params: types.CallToolRequestParams
) -> types.CallToolResult:
    # In a thread, so that a slow gate or a held lock keeps no other message waiting.
    values = await anyio.to_thread.run_sync(
        _answer, params.name, params.arguments or {}, abandon_on_cancel=True
    )
    text = json.dumps(values, ensure_ascii=False, separators=(",", ":"))
    content = types.TextContent(type="text", text=text.encode("utf-8", "replace").decode())
    return types.CallToolResult(content=[content], is_error="error" in values)


async def _serve() -> None:
    server: Server[Any] = Server(
        "gatework",
        version=gatework.__version__,
        instructions=INSTRUCTIONS,
        on_list_tools=_list_tools,
        on_call_tool=_call_tool,
    )
    async with stdio_server() as (incoming, outgoing):
        await server.run(incoming, outgoing, server.create_initialization_options())


def serve() -> None:
    """Until the client closes standard input."""
    anyio.run(_serve)
