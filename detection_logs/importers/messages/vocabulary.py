"""What logs call things. Each name is written as `key_of` leaves it, the likeliest first."""

import re
from functools import lru_cache

from grounding.limits import MAX_ID_LENGTH


@lru_cache(maxsize=4096)
def _words(name: str) -> tuple[str, ...]:
    spaced = re.sub(r"(?<=[a-z\d])(?=[A-Z])", " ", name)
    return tuple(re.findall(r"[^\W_]+", spaced.casefold()))


def words_of(name: object) -> tuple[str, ...]:
    return _words(name[:MAX_ID_LENGTH]) if isinstance(name, str) else ()


def key_of(name: object) -> str:
    """One spelling for `toolUseId`, `tool_use_id` and `Tool use ID`."""
    return "".join(words_of(name))


def _names(text: str) -> tuple[str, ...]:
    return tuple(text.split())


# Who speaks. "Operator" and "support" are left out, since they may be a person who took over.
CALLERS = _names("caller user customer human client guest visitor patient member enduser prompter")
AGENTS = _names("agent assistant bot ai model gpt chatgpt chatbot llm aiagent virtualagent")
ROLES = {
    **dict.fromkeys(CALLERS, "caller"),
    **dict.fromkeys(AGENTS, "agent"),
    **dict.fromkeys(_names("tool function observation ipython"), "tool"),
    **dict.fromkeys(_names("system developer"), "system"),
}
SPEAKER = _names("role from speaker sender author participantrole participant who")
TYPE = _names("type eventtype messagetype partkind kind")
SPEAKER_AT_TIMES = (*TYPE, *_names("event source sendertype authortype speakertype"))
AFTER_ROLE = re.compile(r"(message(chunk)?|utterance|turn|text|input|prompt|transcript|response)$")
"""As in `HumanMessage` or `agent_utterance`."""

# A message and its parts.
WRAPPERS = _names("data kwargs additionalkwargs message")
TEXT = _names(
    "parts content text value message utterance transcript refusal body msg outputtext "
    "audiotranscript audiotranscription citationscontent guardcontent"
)
TIME = _names("timestamp createdat created createtime sentat startedat time")
MEDIA = frozenset(_names("image audio video file blob uri attachment"))
MEDIA_KEYS = _names("audio image video inlinedata filedata")
UNSPOKEN_TYPES = _names(
    "thinking redactedthinking reasoning reasoningtext summarytext compaction stepstart sourceurl "
    "sourcedocument cachebreakpoint mcplisttools agenthandoff"
)
PASSAGE_TYPES = _names("document searchresult textplain")

# Tools.
TOOL_CALLS = _names("toolcalls toolcall tooluse functioncall toolinvocations invalidtoolcalls")
TOOL_RESULTS = _names("toolresults toolresult toolresponse tooloutput")
CALL_WRAPPERS = _names("tooluse functioncall toolcall toolinvocation executablecode")
RESULT_WRAPPERS = _names("toolresult functionresponse toolresponse codeexecutionresult")
CALL_TYPE = re.compile(r".*(tooluse|call|invocation)|dynamictool")
RESULT_TYPE = re.compile(r".*(tool|call|function)(result|output|response|return)")
TOOL_ID = _names("toolcallid tooluseid callid")
TOOL_NAME = _names("name toolname tool")
ARGUMENTS = _names("arguments args input parameters params queries action code")
RESULT = _names("output result results response outputs content error errortext")

# A record that holds a conversation, or a request with its reply.
INSTRUCTIONS = _names(
    "system systemprompt systeminstruction systeminstructions systemmessage instructions preamble"
)
HISTORY = _names("history chathistory conversationhistory previousmessages")
CONVERSATION = _names("messages contents conversation conversations turns dialog dialogue")
REQUEST = _names(
    "input inputs request requestbody question query usermessage userinput userprompt userquery "
    "inputtext inputmessages inputbodyjson customermessage message"
)
REPLY = _names(
    "output outputs response responsebody choices candidates generations completion reply answer "
    "outputtext outputmessages outputbodyjson responsetext assistantmessage assistantresponse "
    "assistantreply botresponse botreply botmessage agentresponse agentreply modelresponse "
    "modeloutput airesponse llmresponse finaloutput finalresponse finalanswer generatedtext"
)
EVIDENCE = _names("context contexts retrievedcontext retrievedcontexts documents passages")
CALL_ID = _names("conversationid sessionid threadid chatid call callid")

# Of a field that nothing has read, the last word of the name says what to fear.
SPEECH = frozenset(
    _names(
        "text content message messages msg reply answer response output completion said says "
        "utterance transcript transcription speech spoken body question delta word"
    )
)
NO_SPEECH = frozenset(
    _names(
        "id ids uuid key hash fingerprint signature token tokens index type kind object role name "
        "model provider version status state reason error errors url uri path format encoding "
        "time timestamp at date created updated duration latency language lang locale channel "
        "tier region environment phase email phone address voice "
        "title subject topic category tag tags label labels intent sentiment summary note notes "
        "comment comments description feedback rating ratings score scores outcome resolution "
        "disposition scenario task goal persona expected reference ideal truth "
        "thinking thought thoughts reasoning plan annotations citations logprobs words "
        "metadata meta info details extra extras usage metrics headers config settings options "
        "tools functions schema choice stop sequence sequences control artifact participants"
    )
)
NEVER_SAID = frozenset(_names("thinking thought thoughts reasoning error errors citations"))
NO_SPEECH_NAMES = frozenset(
    _names(
        "reasoningcontent thinkingblocks encryptedcontent expectedoutput expectedanswer "
        "expectedresponse referenceanswer errormessage finishmessage logprobsresult cachedcontent "
        "contentfilterresults promptfilterresults toolsadded toolsremoved user customer"
    )
)
