"""For Codex, Copilot and Gemini: a home that points at the scripted model, and that model's API."""

import json


def put(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content if isinstance(content, str) else json.dumps(content))


def stream(*events):
    lines = (event if isinstance(event, str) else json.dumps(event) for event in events)
    return 200, "".join(f"data: {line}\n\n" for line in lines)


def failure(turn):
    return turn["status"], json.dumps({"error": turn.get("error", {})})


class Codex:
    """OpenAI's Responses API."""

    def set_up(self, home, project, url):
        config = [
            'model = "gpt-5.5"',
            'model_provider = "scripted"',
            "[model_providers.scripted]",
            'name = "scripted"',
            f'base_url = "{url}/v1"',
            'env_key = "SCRIPTED_KEY"',
            'wire_api = "responses"',
            "request_max_retries = 0",
            "stream_max_retries = 0",
            f'[projects."{project}"]',
            'trust_level = "trusted"',
        ]
        put(home / ".codex/config.toml", "\n".join(config))
        return {"SCRIPTED_KEY": "dummy"}

    def reply(self, model, path, request):
        system = [one for one in request["input"] if one.get("role") == "developer"]
        tools = [tool.get("name") for tool in request["tools"]]
        turn, n = model.next_turn(system, request["input"], tools), model.requests
        if "status" in turn:
            return failure(turn)
        if "text" in turn:
            content = [{"type": "output_text", "text": turn["text"]}]
            item = {"type": "message", "id": f"msg_{n}", "role": "assistant", "content": content}
        else:
            item = {"call_id": f"call_{n}"} | {k: v for k, v in turn.items() if k != "input"}
            if isinstance(turn.get("input"), str):
                item |= {"type": "custom_tool_call", "input": turn["input"]}
            elif "input" in turn:
                item |= {"type": "function_call", "arguments": json.dumps(turn["input"])}
        usage = {"input_tokens": 1, "output_tokens": 1, "total_tokens": 2}
        return stream(
            {"type": "response.created", "response": {"id": f"r{n}"}},
            {"type": "response.output_item.done", "item": item},
            {"type": "response.completed", "response": {"id": f"r{n}", "usage": usage}},
        )


class Copilot:
    """OpenAI's chat completions, through Copilot's setting for one's own provider."""

    def set_up(self, home, project, url):
        put(home / ".copilot/config.json", {"trustedFolders": [str(project)]})
        return {
            "COPILOT_OFFLINE": "true",
            "COPILOT_AUTO_UPDATE": "false",
            "COPILOT_MODEL": "scripted",
            "COPILOT_PROVIDER_BASE_URL": f"{url}/v1",
            "COPILOT_PROVIDER_API_KEY": "dummy",
        }

    def reply(self, model, path, request):
        tools = [tool[tool["type"]]["name"] for tool in request.get("tools", [])]
        messages = request["messages"]
        turn = model.next_turn(messages[:1], messages, tools) if tools else {"text": "A title"}
        if "status" in turn:
            return failure(turn)
        if "text" in turn:
            delta, why = {"content": turn["text"]}, "stop"
        else:
            call = {"index": 0, "id": f"call_{model.requests}"}
            if isinstance(turn["input"], str):
                call |= {"type": "custom", "custom": {"name": turn["name"], "input": turn["input"]}}
            else:
                function = {"name": turn["name"], "arguments": json.dumps(turn["input"])}
                call |= {"type": "function", "function": function}
            delta, why = {"content": turn.get("aside"), "tool_calls": [call]}, "tool_calls"
        base = {"id": "c", "object": "chat.completion.chunk", "created": 1, "model": "scripted"}
        usage = {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2}
        first = {"index": 0, "delta": {"role": "assistant", **delta}, "finish_reason": None}
        last = {"index": 0, "delta": {}, "finish_reason": why}
        return stream(
            base | {"choices": [first]}, base | {"choices": [last], "usage": usage}, "[DONE]"
        )


class Gemini:
    """Google's generateContent API."""

    def set_up(self, home, project, url):
        settings = {
            "model": {"name": "gemini-2.5-pro"},
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "privacy": {"usageStatisticsEnabled": False},
            "general": {
                "enableAutoUpdate": False,
                "enableAutoUpdateNotification": False,
                "maxAttempts": 1,
            },
        }
        put(home / ".gemini/settings.json", settings)
        put(home / ".gemini/trustedFolders.json", {str(project): "TRUST_FOLDER"})
        return {"GEMINI_API_KEY": "dummy", "GOOGLE_GEMINI_BASE_URL": url}

    def reply(self, model, path, request):
        if "countTokens" in path:
            return 200, json.dumps({"totalTokens": 1})
        turn, streams = {"text": "{}"}, "streamGenerateContent" in path
        if streams:
            tools = [one["name"] for one in request["tools"][0]["functionDeclarations"]]
            system = request["systemInstruction"]
            opening = request["contents"][:1]  # The reviewer is told its role in its prompt.
            turn = model.next_turn(opening, [system, request["contents"]], tools)
        if "status" in turn:
            return failure(turn)
        if "text" in turn:
            parts = [{"text": turn["text"]}]
        else:
            parts = [{"text": turn["aside"]}] if "aside" in turn else []
            parts.append({"functionCall": {"name": turn["name"], "args": turn["input"]}})
        answer = {
            "candidates": [{"content": {"role": "model", "parts": parts}, "finishReason": "STOP"}],
            "usageMetadata": {"promptTokenCount": 1, "candidatesTokenCount": 1},
        }
        return stream(answer) if streams else (200, json.dumps(answer))


CLIENTS = {"codex": Codex(), "copilot": Copilot(), "gemini": Gemini()}
