"""`gatework`: the process around a command."""

import gc
import os
import sys


def _plain_list(*, ready: bool, as_json: bool) -> int:
    from gatework.cli import item_list, output
    from gatework.service.queries import Query
    from gatework.support.errors import explained

    output.use_utf8()
    try:
        listed = item_list.listed(Query(ready=ready), as_json=as_json)
    except Exception as error:
        return output.fail(explained(error), as_json=as_json)
    return output.emit(listed, as_json=as_json)


def _run(args: list[str]) -> int:
    # These have nothing to parse, and importing click would be a third of their time.
    if args[:1] in (["list"], ["ready"]) and args[1:] in ([], ["--json"]):
        return _plain_list(ready=args[0] == "ready", as_json="--json" in args)
    from gatework.cli.root import run

    return run()


def main() -> None:
    gc.set_threshold(200_000)  # Imports make many objects and no garbage.
    code = 0
    try:
        code = _run(sys.argv[1:])
        if sys.stdout:
            sys.stdout.flush()
    except BrokenPipeError:  # As in `gatework list | head`. Python would flush again, and complain.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except KeyboardInterrupt:
        code = 130
    gc.freeze()  # Nor is there any to look for on the way out.
    sys.exit(code)
