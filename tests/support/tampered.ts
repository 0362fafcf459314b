/** A signed token, or a URL that ends in one, with one character changed. */
export function tampered(token: string): string {
  // Not the last character, some of whose bits may be padding.
  const at = token.length - 8;
  return token.slice(0, at) + (token[at] === "a" ? "b" : "a") + token.slice(at + 1);
}
