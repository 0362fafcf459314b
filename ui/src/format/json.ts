const TOKENS = /"(?:[^"\\]|\\.)*"?|\{\s*\}|\[\s*\]|[{}[\],:]|[^\s"{}[\],:]+/gs;
const DEEPEST_INDENT = 16;

/** Lays JSON out without parsing it, so large numbers keep their digits and an excerpt may stop anywhere. */
export function indentJson(text: string): string {
  let depth = 0;
  const newLine = (step: number) => {
    depth = Math.max(depth + step, 0);
    return `\n${"  ".repeat(Math.min(depth, DEEPEST_INDENT))}`;
  };
  const laidOut = (text.match(TOKENS) ?? []).map((token) => {
    if (token === "{" || token === "[") return token + newLine(1);
    if (token === "}" || token === "]") return newLine(-1) + token;
    if (token === ",") return token + newLine(0);
    return token === ":" ? ": " : token;
  });
  return laidOut.join("");
}

export function isJson(text: string): boolean {
  try {
    JSON.parse(text);
    return true;
  } catch {
    return false;
  }
}

/** Each member of a JSON object with its value still as text, or undefined if `text` is no such object. */
export function membersOf(text: string): Map<string, string> | undefined {
  if (!isJson(text) || !text.trimStart().startsWith("{")) return undefined;
  const members = new Map<string, string>();
  let member: string[] = [];
  let depth = 0;
  for (const token of text.match(TOKENS)?.slice(1) ?? []) {
    if (depth === 0 && (token === "," || token === "}")) {
      const [name = '""', , ...value] = member;
      members.set(JSON.parse(name), value.join(""));
      member = [];
      continue;
    }
    if (token === "{" || token === "[") depth++;
    if (token === "}" || token === "]") depth--;
    member.push(token);
  }
  return members;
}
