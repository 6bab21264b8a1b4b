/**
 * How common languages spell the operations that edits are made of. Each expression reads a line as `spellOutNames` writes it:
 * in lower case, with `removeFirst` and `remove_first` both as `remove first`.
 */

export const HISTORY =
  /\b(?:messages|msgs|history|turns|transcript|conversation|convo|thread|entries|exchanges|dialog(?:ue)?|rounds|journal|events|steps|chat|records|window|log|context|memory)\b/;
export const ROLE = /\b(?:role|assistant|is question|is user)\b/;

/** Keeps the end or the start of a sequence. */
export const SLICE =
  /\b(?:slice|splice|sub list|subarray|array slice|get range|suffix|(?:drop|skip|take)(?: first| last| right)?(?: while)?|last n|latest|split off|drain|unpack|lrange)\s*\(|\.(?:last|drop|take|first)[( ] ?\w|[\w)\]]\[[^[\]"']*(?::(?![a-z]+\])|\.\.)[^[\]"']*\]|\w\[:[a-z ]+\](?= *(?:\+|$|,|\.\.\.))|\benum\.(?:take|drop|split)\b/;
/** Counts from the end, as `[-10:]` and `length - keep` do. */
export const FROM_END =
  /[[(,] ?-\s*[\w$@]|\b(?:length|len|size|count)\b[^=;]{0,24}\s-\s|\b(?:take (?:last|right)|last n|latest|suffix)\b|\.last\(\w|\[\^/;
/** Takes items out of a list in place. */
export const REMOVE =
  /\bshift(?:\(|!| @|$)|\b(?:pop ?left|pop front|poll first|dequeue|remove (?:first|[eo]ldest|at|range|subrange)|delete at|array shift|splice|ltrim|drain|trim (?:start|to))\b|\b(?:pop|remove)\(\s*\d|\btable\.remove\b|\bdel \S+\[|\bslice!|\)\.clear\(\)|\bslices\.delete\b|\bunset\(/;
/** A container or a query that holds only the newest items. */
export const BOUNDED =
  /\bmaxlen\b|\bdesc\b.*\blimit\b|\.limit\(|\bring buffer\b|\bevicting\b|\b(?:ring|deque|window|bounded \w+)(?:<.*>)?\(\d/;
export const LIMIT =
  /\b(?:max\w*|limit|keep|kept|window|budget|capacity|cap|recent|oldest|stale|overflow|excess|tail|head|horizon|depth)\b/;
export const COMPARES_SIZE =
  /(?:\b(?:length|len|size|count|tokens)\b|#\w)[^=;]{0,40}[<>]|[<>]=?[^=;]{0,12}\b(?:length|len|size|count)\b/;
export const SHRINKING_NAME =
  /\b(?:trim\w*|prun\w+|truncat\w+|evict\w*|compact\w*|window|slid\w+|fit|shrink|forget|condens\w+|fold|elide|clip|budget|retention|expire|slim|thin|shed)\b/;

export const MANAGES_HISTORY = new RegExp(
  `${SHRINKING_NAME.source}|\\b(?:history|context|reduce|limit|summar\\w+|memory|session|conversation|transcript)\\b`,
);
export const CONVERTS_MESSAGES =
  /\b(?:convert\w*|transform\w*|to (?:param|api|wire|anthropic|message)s?|saniti[sz]e|strip|prepare|seriali[sz]e|store|history|messages?|anthropic|claude)\b/;

export const FILTER =
  /\b(?:filter(?: not| is instance)?|reject|select|where|retain|remove (?:if|all)|delete (?:if|func)|keep if|grep|compact map|filter map|collect(?! ?\()|pick|omit|except)\b!?\s*[({&]|\bfor\b.*\bin\b.*\bif\b|\b(?:continue|next)\b\s*(?:;|$|if|unless)|\breturn (?:\[\]|none|null|nil)/;
export const CONDITION = /\b(?:if|unless|when|elif|case|guard)\b|\s\?\s|&&/;
/** Makes a changed copy, as `{...block, content}`, `copy(content = …)` and `%{block | …}` do. */
export const COPIES =
  /\{\s*(?:\.\.\.|\*\*)|\b(?:copy|merge|replace|with \w+|dict|assoc|put|set|insert|add property)\(|\bwith \{|%\{\w+ \||\| \{/;
export const APPENDS =
  /\b(?:push|append|add|concat|extend|insert|unshift|prepend)\b|\+=|<<|\[\] ?=|\.\.\.[\w.]+,|\*\w+,| \+ \[|\] \+ /;
export const WALKS = /\b(?:for|foreach|each\w*|map\w*|iter\w*|enumerate|transform\w*)\b/;

/** Tests what a block is, as opposed to making one. */
export const testsType = (types: string): RegExp =>
  new RegExp(
    `(?:[=!]==?|\\b(?:eq|ne|case|when|is|in|instanceof|isinstance|if let|equals|matches!?)\\b)[^,=]{0,30}?(?:, )?\\b(?:${types})\\b|\\b(?:${types})\\b["']?(?:\\.equals|\\s*[=!]==?)|\\bis (?:${types})\\b`,
  );

export const TOOL_RESULT = /\b(?:tool results?|tool outputs?|observations?|tool message|function response)\b/;
export const TOOL_CALL = /\b(?:tool use|tool calls?)\b/;
export const THINKING = /\b(?:thinking|reasoning|thoughts?)\b(?!.*\b(?:adaptive|enabled|budget|level)\b)/;
export const MEDIA = /\b(?:images?|screenshots?|photos?|pictures?|documents?|pdfs?|attachments?|media|base64)\b/;
export const STORE =
  /\b(?:save|store|persist\w*|insert|dump|seriali[sz]e|to (?:row|record|json|param|wire|api)|from (?:row|record)|load|restore|encode|decode|record|remember|repository|mapper|codec)\b/;

export const CLOCK =
  /\b(?:now|today|utcnow|utc now|localtime|gmtime|strftime|current (?:date|time)\w*|new date|instant|to iso ?string|isoformat|timestamp)\b|\bdate\s*(?:\(| \+)|\bos\.date\b/;
export const RANDOM = /\b(?:uuid\w*|random\w*|guid|nanoid|getpid|request id|trace id|token hex)\b/;
export const SERIALISES =
  /\b(?:stringify|dumps?|to json|json encode|encode json|marshal(?: indent)?|generate|seriali[sz]e|write value as string|to string pretty|canonical\w*|tojson)\b/;
export const SORTS =
  /\b(?:sort\w*|ksort|shuffle\w*|order by|b?tree map|canonical\w*|jsonb|hash (?:map|set)|set)\b|\brange \w+ \{/;
export const REPLACES_TEXT =
  /\b(?:replace\w*|g?sub!?|subn|preg replace|str replace|strtr|redact\w*|scrub\w*|mask\w*|saniti[sz]e\w*|anonymi[sz]e\w*)\b|=~ s\W/;
export const TIDIES_TEXT = /\b(?:[lr]?strip|trim(?: space| end)?|normali[sz]e\w*|squish|squeeze|chomp|dedent)\b|\\s\+|\\r\\n/;
export const CUTS_TEXT =
  /\b(?:slice|sub ?str(?:ing)?|mb substr|truncate\w*|shorten\w*|clip\w*|abbreviate|ellipsi[sz]e|elide|take|prefix|head|tail|excerpt|first line|preview)\b|\[\s*0?\s*(?::|\.\.\.?|,)\s*[^\]]+\]/;

export const JOINS_TEXT = /\b(?:join\w*|implode|mk string|joining|string builder|write string|table\.concat)\b/;

export const SETS_CONTENT =
  /(?:\.|->|\[["':]|\{)(?:content|text|output|body|result)\b["'\]})]* ?(?:=[^=>]|\|=|\+=|<<)|\b(?:put|set|insert|add property)\(["':](?:content|text)|\bset (?:content|text)\(/;

export const IS_OLD =
  /\b(?:old\w*|stale|earlier|previous|past|aged?|keep|recent|cutoff|settled|fresh|but last|horizon)\b|\[ ?: ?-|\b(?:length|len|size|count)\b[^=;]{0,24}\s-\s/;

export const NEWEST =
  /\b(?:last\w*|latest|newest|current|final)\b|\[-1\]|\bat\(-1\)|\b(?:length|len\(\w+\)|size(?:\(\))?|count) ?- ?1\b|\[\^1\]/;

export const PROMPT = /\b(?:system|prompt|instructions?|persona|brief\w*|preamble)\b/;
