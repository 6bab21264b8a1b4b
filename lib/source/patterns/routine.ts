/** Lines that every agent has. They handle the same text and blocks as an edit does, and are seldom at fault. */

const ROUTINE_LINES: [sign: RegExp, weight: number][] = [
  // It answers a tool call.
  [
    /\btool use id\b["'\]]*\s*(?::|=>|=|,)\s*(?!.*tool use id)\S+\bid\b|\b(?:invoke|execute|dispatch|run tool|call tool)\(|\bcall\b.*\bname\b/,
    0.55,
  ],
  // It records the reply as it came.
  [
    /\bassistant\b.*\b(?:reply|response|resp|res|message|msg|content|blocks)\b(?:\.content|\[["':]content["']?\])?[\s})\];,]*$|\b(?:model dump|to dict)\(.*\b(?:response|reply|resp)\.content/,
    0.45,
  ],
  // It picks the tool calls out of the reply, or ends the loop if there are none.
  [/^(?!.*\b(?:text|thinking|input|tool result)\b).*(?:==|\beq\b|\bis\b|equals).{0,4}tool use\b/, 0.5],
  [/\bif\b.{0,8}\b(?:calls|uses|results|err|stop reason)\b/, 0.5],
  // It sends the request, or hands a finished part to it.
  [
    /\b(?:http body|post|fetch|content.type|headers?|response\.body)\b|\bbody\b.*\b(?:stringify|to json|dumps|encode|marshal)\b/,
    0.5,
  ],
  [
    /^["']?(?:system|tools|messages|model)["']? ?(?::|=>|=) ?[\w$@ .:>-]+(?:\([\w$@ .,>-]*\))?,$|\b(?:create|send|complete|stream)(?: async)?\(.*\b(?:system|tools)\b/,
    0.7,
  ],
  // It only imports a name.
  [/^(?:import|from \S+ import|using|use) /, 0.1],
  // It only loads a template.
  [
    /\b(?:go:embed|include str|read ?file\w*|file\.read|read text|from file|get bundle|load file|parse files?|file get contents)\b/,
    0.55,
  ],
];

/** From 0 to 1, where 1 means that the line is nothing routine. It is given as `spellOutNames` writes it. */
export function weighRoutine(line: string): number {
  return Math.min(1, ...ROUTINE_LINES.map(([sign, weight]) => (sign.test(line) ? weight : 1)));
}
