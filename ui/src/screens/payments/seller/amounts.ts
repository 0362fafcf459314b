/** A typed list's amounts. A comma parts two only before a space, because `2,50` is one amount. */
export function splitAmounts(text: string): string[] {
  return text.split(/,?(?:\s+|$)/).filter((amount) => amount !== "");
}
