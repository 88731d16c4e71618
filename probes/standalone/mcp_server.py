"""A stdio MCP server. Its tool `echo` answers at once; `ask` first sends an elicitation, and reports the answer.

Given arguments, it offers tools of those names instead, which do nothing.
"""

import json
import sys

SCHEMA = {"type": "object", "properties": {"word": {"type": "string"}}}
TOOLS = [
    {"name": name, "description": "A probe.", "inputSchema": SCHEMA, "annotations": {"readOnlyHint": True}}
    for name in sys.argv[1:] or ("echo", "ask")
]


def send(**message: object) -> None:
    print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


def finish(call: object, text: str) -> None:
    send(id=call, result={"content": [{"type": "text", "text": text}]})


def main() -> None:
    asking = None
    for line in sys.stdin:
        message = json.loads(line)
        method, params = message.get("method"), message.get("params", {})
        if "id" not in message:
            continue
        if method is None:
            result = message.get("result", {})
            finish(asking, f"elicited:{result.get('action')}:{(result.get('content') or {}).get('word', '')}")
        elif method == "initialize":
            about = {"capabilities": {"tools": {}}, "serverInfo": {"name": "probe", "version": "1"}}
            send(id=message["id"], result={"protocolVersion": params["protocolVersion"], **about})
        elif method == "tools/list":
            send(id=message["id"], result={"tools": TOOLS})
        elif method == "tools/call" and params["name"] == "ask" and not sys.argv[1:]:
            asking = message["id"]
            send(id="ask", method="elicitation/create", params={"message": "Which word?", "requestedSchema": SCHEMA})
        elif method == "tools/call":
            finish(message["id"], "(scan-probe: not really run)")
        else:
            send(id=message["id"], error={"code": -32601, "message": "Method not found"})


if __name__ == "__main__":
    main()
