/** The engine's sentences, with what they put between backticks set as code. */
export function Prose({ text }: { text: string }) {
  return text.split(/`([^`]+)`/).map((part, position) =>
    // biome-ignore lint/suspicious/noArrayIndexKey: the parts have no id and hold no state
    position % 2 ? <code key={position}>{part}</code> : part,
  );
}
