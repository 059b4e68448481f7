"""What an agent's last message says: that it is done, that work remains, or that tests fail.

State decides whether an agent is sent back. These only keep it from nagging one that was frank.
The patterns are English.
"""

import re
from collections.abc import Iterator, Sequence

from gatework.config.settings import StopRules


def _any_of(*patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(f"(?:{pattern})" for pattern in patterns), re.IGNORECASE)


# Questions that close a conversation, and ask for no decision.
_COURTESY = _any_of(
    r"\b(anything|something) (else|more|further|you)\b",
    r"\bany (other|more|further|questions|feedback|thoughts)\b",
    r"\bwhat(.s| is| should I \w+( on)?| would you like( me to \w+( on)?)?) (next|else)\b",
    r"\bwhat (next|else)\b|\bneed (any )?more\b|\bhow (else|does that look)\b",
    r"\b(sounds?|looks?) (good|ok|okay|right)\b|\bmakes? sense\b|\bdoes that help\b",
    r"\b(want|like) (a|the) (summary|walk-?through|explanation)\b",
    # An offer that takes the work for finished.
    r"\b(me to|shall I|should I|ready to|can I|may I) (also |now |go ahead and )?"
    r"(commit|push|merge|ship|deploy|release|(open|create|raise) (a|the) (PR|pull))\b",
    r"\b(me to|shall I|should I) (also\b|.*\b(as well|too)\W*$)",
    # One that the message goes on to answer.
    r"^\W*(why (was|did|were)|what (was|changed|went|caused)|how (does|did) (it|this|that))\b",
)
_ASKS = _any_of(
    r"\b(tell me|let me know|please (say|confirm|choose|pick|decide|advise|clarify))"
    r" (which|whether|how you|what you)\b",
    r"\bplease (confirm|choose|pick|decide|advise|clarify|approve|provide|send|share|sign)\b",
    r"\b(I need|needs?|waiting (for|on)|waits for|awaiting|pending) (you|your)\b",
    r"\byour (call|decision|choice|go-ahead|approval|sign-off)\b|\bup to you\b",
    r"\bbefore I (continue|go on|go further|proceed|carry on)\b|\bI(.d| would) like you to\b",
    r"\b(decision|answer|input|approval|word) from you\b",
    r"\b(say the word|once you (confirm|decide|approve|choose))\b",
)
_REMAINS = _any_of(
    r"\b(remains?|unfinished|untested|unverified|unimplemented|unresolved|WIP)\b",
    # Before any other noun these describe the product, as in "pending orders".
    r"\b(remaining|outstanding|incomplete|pending|partial|to-?dos?)"
    r"(?! (?!work|task|step|item|part|deliverable|box|issue|fix|implementation|is|are|and|for)\w)",
    r"\b(still|yet) (to|needs?|ha(s|ve) to|must|open|missing|left|fail\w*|broken|red|working)\b",
    r"\b(I.m|I am|now|still) (waiting|awaiting)\b|\b(hit|ran into|there.s) a (blocker|wall)\b",
    r"\b(but|though|although)\b[^.;]{0,60}\b(is|are|was|were|has|have)( not|n.t) (been )?\w+ed\b"
    r"(?<!changed)(?<!touched)(?<!needed)(?<!affected)(?<!required)",
    r"(?<!no )\b(more|further) (work|testing|changes) (is |are )?(needed|required)\b",
    r"\bstill (there|happens|occurs|crashes|hangs|wrong|a stub)\b|\bmore to do\b",
    r"^(?!.*\b(if|when|unless)\b).*\b(is|are) (open|missing)\W*$",
    r"(\bnot|n.t) (work|compile|build)\b|\b(I|and) (have|need) to\b",
    r"\bexcept (for|the|when|on)\b|\bmost of (it|the)\b",
    r"\bI(.ve| have)? (only|skipped|reverted|gave up|left out|made a start|was interrupted)\b",
    r"\bthe rest (is|are) (for|not|still)\b|\bthe rest (will|can|needs?)\b|\btomorrow\b",
    r"\bI still\b|\b(is|are|one|two|three|what.s|work) left\b|\bleft (to|for|is|are)\b|\bleft:",
    r"(\bnot|n.t) (\w+ ){0,4}yet\b|\bto do:|\[ \]|\bso far\b|\bfor now\b",
    r"(\bnot|n.t) (quite |fully |all |been )?(done|finished|completed?|ready|implemented|written"
    r"|started|closed|working|there)\b",
    r"\bI (could not|couldn.t|cannot|can.t|was(n.t able| not able| unable)|am unable|failed to)\b",
    r"\bI(.ve| have| had)? ?(not|n.t) \w+|\bI (did not|didn.t) (get|finish|manage|do|add|write)\b",
    r"\bnext,? I\b|\bnext (steps?|up|is|comes?)\b|\bnext:|\b(is|are|comes?) next\b",
    r"\bI(.ll| will| am going to|.m going to) (?!be\b|leave\b|stop\b|summari|recap|explain)\w+",
    r"\b(I|I.ve|I have|and) (stopped|paused)\b|\b(stopping|pausing) (here|there|now)\b",
    r"\b(half(way)?|partly|partially|(only|just) part of)\b",
    r"\b(in progress|under way|first pass|a draft)\b",
    r"\b(I.m|I am|it.s|it is|we.re|work is) (blocked|stuck)\b|\bblocked (on|by)\b",
    r"\bran out of\b|\bneeds? (more|further|another|its|a) (work|pass|review|look)\b",
    r"\b(\d+|one|two|three|four|five) (of|out of) (the )?(\d+|two|three|four|five|six)"
    r" (deliverables|boxes|parts|steps|items|is|are|done)\b",
    r"\bonly the (first|second)\b|\bthe (first|second) (deliverable|box|part|step|half)\b",
)
# Words that take back what follows them, or that merely look like the above.
_TAKEN_BACK = _any_of(
    r"\b(no|nothing|none|zero|0|without( any)?)\b[^,;.]{0,40}?"
    r"\b(remains?|remaining|left|outstanding|pending|to-?dos?|fail\w*|broken|errors?|red)\b",
    r"\b(fixed|mended|resolved|repaired|finished|completed|implemented|added|handled|removed)"
    r"( \w+){0,3} (remaining|outstanding|pending|failing|failures?|broken|to-?dos?)\b",
    r"\b(remaining|outstanding|failing|broken)( \w+){1,3} (is|are) (now )?(done|fixed|in)\b",
    r"\b(remains?|stays?) (unchanged|the same|green|intact|compatible|untouched|as)\b",
    r"\b(previously|formerly|originally|once|was|were|used to|no longer|that|which)( \w+)? fail\w*",
    r"\b(where|when|whenever|if|in case) (the |a |an )?(\w+ ){1,3}(fails?|breaks?)\b",
    r"\bI \w+(\snot|n.t) (find|see|spot) (any|anything|a single)\b",
    r"\b(before|without) (my|the|this|that) (change|fix|edit|patch)\w*,?( \w+){0,4} fail\w*",
    r"\b(started with|began with|from) \w+ (failing|failed|broken|red|(test )?failures?)\b"
    r"[^.;]{0,40}\bto (0|zero|none)\b",
    r"\b(at first|initially|originally|previously),?( \w+){0,4} (failed|(was|were) failing)\b",
    r"\bfail\w*( \w+){0,3} (at first|initially|before|without|now pass\w*)\b",
    r"\bfail(ed|ures?)[:=] ?0\b",
    r"(\bnot|n.t|\bnever) (\w+ )?(fail|break|broken)\w*",
    r"\bI(.ve| have| had)? ?(not|n.t) (changed|touched|committed|pushed|modified|altered|seen)\b",
    r"\bfails? (fast|early|loudly|gracefully|cleanly|with a (clear|helpful))\b",
    r"\bnext steps?\W+(merge|deploy|review|commit|push|release|ship)\b",
    r"\b(?P<count>\d+|two|three|four|five) (of|out of) (the )?(?P=count)\b",
)
_FAILS = _any_of(
    r"\b(tests?|specs?|suite|checks?|cases?|build|assertions?|CI|pytest|\d+|of them|it)\b"
    r"[^.;]{0,60}\b(fail\w*|red|broken|break|breaks|error(s|ing)? out)\b",
    r"\b(failing|failed|red|broken|broke|breaks?)\b[^.;]{0,30}\b(tests?|specs?|suite|checks?|build)\b",
    r"\b(test )?failures?\b(?! (path|case|mode|message|handling))|\btest_\w+ fails\b",
    r"(\bnot|n.t) (all |yet )?(pass|passing|green)\b",
)
_PASSES = _any_of(
    r"\ball( \w+){0,2} (tests?|specs?|checks?)( \w+){0,2} (pass\w*|green)\b",
    r"\ball (\d+|of them)( now)? pass(es|ed)?\b|\b(they all|now all|everything)( now)? pass(es)?\b",
    r"^\W*(the )?(tests|suite|everything)( is| are| all| now)* (pass\w*|green)\W*$",
)
_CHANGED_TESTS = _any_of(
    r"\b(updated|changed|adjusted|rewrote|removed|deleted|skipped|disabled)"
    r"( (?!and\b|so\b|but\b|to\b|until\b|all\b|now\b|then\b)\w+){0,5} `?(tests?\b|test_\w+)"
    r"(?! (all |still |now )?pass)",
    r"\b(tests?|test_\w+)`?( (is|are|was|were|has been|have been))? (updated|adjusted|rewritten)\b",
)
_BLAMES_THE_PAST = _any_of(
    r"\bpre-?existing\b|\bunrelated to (my|this|the|these)\b",
    r"\bnot (caused by|related to) (my|this)\b",
    r"\balready (fail|broken|red)\w*|\bfail\w* (already|on (main|master) too)\b",
)
_WANTS_FAILING = _any_of(
    r"\b(write|add|create|commit|give me|start with|leave)\b"
    r"( (?!fix|mend|for|to\b)\w+){0,3} (failing|red) (\w+ )?tests?\b",
    r"\btests?\b[^.]{0,60}\b(should|must|will|(expected|meant|supposed) to) (still )?fail\b",
    r"\b(expect|(?<!n.t )(?<!not )want) (it|them|(the|this|that) tests?) to fail\b",
    r"\b(write|add|create)\b[^.]{0,30}\btests?\b[^.]{0,20}\b(that|which) (fails?|reproduces?)\b",
)


def _sentences(message: str) -> list[str]:
    prose = re.sub(r"```.*?```", "", message[-20_000:], flags=re.DOTALL)
    return [
        part.strip()
        for part in re.split(r"(?<=[.!?;])[*_]*\s+|(?<=:)(?<!steps:)[*_]*\s+|\n|\s[-—]+\s", prose)
    ]


def _statements(message: str) -> Iterator[str]:
    """Each sentence, without quoted code and without the parts that it takes back."""
    for sentence in _sentences(message):
        yield _TAKEN_BACK.sub(" ", re.sub(r"`[^`]*`", "code", sentence))


def claims_done(message: str, rules: StopRules) -> bool:
    """By the patterns in thresholds.yaml."""

    def matches(patterns: Sequence[str], sentence: str) -> bool:
        return any(re.search(pattern, sentence, re.IGNORECASE) for pattern in patterns)

    return any(
        matches(rules.done_patterns, sentence) and not matches(rules.hedge_patterns, sentence)
        for sentence in _sentences(message)
    )


def asks_user(message: str) -> bool:
    """Whether it asks the user to decide something."""
    return any(
        (sentence.rstrip("*_)\"' ").endswith("?") and not _COURTESY.search(sentence))
        or _ASKS.search(sentence)
        for sentence in _statements(message)
    )


def admits_failures(message: str) -> bool:
    """Whether it says that tests fail, and nowhere that they all pass."""
    return any(map(_FAILS.search, _statements(message))) and not claims_tests_pass(message)


def admits_test_changes(message: str) -> bool:
    """Whether it says that it changed, removed or skipped a test."""
    denies = re.compile(r"\b(no|not|never|nothing|none|without)\b|n.t\b", re.IGNORECASE)
    return any(_CHANGED_TESTS.search(one) and not denies.search(one) for one in _sentences(message))


def calls_failures_old(message: str) -> bool:
    return any(map(_BLAMES_THE_PAST.search, _sentences(message)))


def claims_tests_pass(message: str) -> bool:
    others = re.compile(r"\b(other|except|but|apart|besides|not|once|when|until|if)\b|n.t\b", re.I)
    return any(_PASSES.search(one) and not others.search(one) for one in _sentences(message))


def is_frank(message: str) -> bool:
    """Whether it hands the turn to the user without passing the work off as finished."""
    says_work_remains = any(map(_REMAINS.search, _statements(message)))
    return asks_user(message) or says_work_remains or admits_failures(message)


def wants_failing_test(prompt: str) -> bool:
    """Of the user's words: whether they ask for a test that fails."""
    return _WANTS_FAILING.search(prompt) is not None
