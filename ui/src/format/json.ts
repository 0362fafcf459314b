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
