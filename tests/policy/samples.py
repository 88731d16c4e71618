def hooks(command="true", event="PreToolUse", matcher=None, **more):
    """Settings with one hook."""
    group = {"hooks": [{"type": "command", "command": command} | more]}
    return {"hooks": {event: [group if matcher is None else {"matcher": matcher} | group]}}


def rules(**lists):
    return {"permissions": lists}
