# yaml-language-server: $schema=schemas/hook-handlers.schema.json
# What runs on each event. Events and tools have Claude Code's names, in every agent.
# A command of yours can run on any of its events, such as TaskCompleted.
# An entry takes:
#   handler   a built-in handler, or else
#   command   a bash command of yours: it reads the payload on stdin and answers as a hook does
#   matcher   a regular expression for the whole tool name, agent type or source; to a built-in
#             handler, every shell tool is Bash
#   priority  lower runs first (default 50); a denial ends the event
#   enabled   false switches it off
# A client calls gatework only for the events and matchers that are registered.
# After you add either, run `gatework init` again.
version: 1

events:
  SessionStart:
    - {handler: session_log, priority: 10}
    - {handler: recovery, priority: 20}          # the item, its phase and the next command
    - {handler: reminders, priority: 30}         # after compaction, each may come again

  UserPromptSubmit:
    - {handler: person_commands, priority: 10}   # a typed /approve, /reject or /sign-off
    - {handler: reminders, priority: 20}         # from thresholds.yaml

  PreToolUse:
    - {handler: guard, matcher: Bash|Edit|Write, priority: 10}
    - {handler: shell_watch, matcher: Bash, priority: 20}
    - {handler: reviewer, matcher: Agent|SendMessage|SubagentHandback, priority: 30}

  PostToolUse:
    - {handler: writer, matcher: Edit|Write, priority: 10}   # advances the edited item
    - {handler: shell_watch, matcher: Bash, priority: 20}    # owned keys changed by a command
    - {handler: reminders, matcher: Bash|Edit|Write, priority: 30}   # the context is filling up
    # - {name: lint, command: ./scripts/lint-hook, matcher: Edit|Write, timeout: 20}

  PostToolUseFailure:
    - {handler: shell_watch, matcher: Bash}

  SubagentStart:
    - {handler: reviewer, matcher: "(.*:)?anti-pattern-checker"}

  SubagentStop:
    - {handler: reviewer, matcher: "(.*:)?anti-pattern-checker"}   # records the verdict

  Stop:
    - {handler: stop}                            # checks_pass, and the open item

  PreCompact:
    - {handler: session_log}

  SessionEnd:
    - {handler: session_log}
