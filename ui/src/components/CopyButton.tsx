import { Check, Copy, X } from "lucide-react";
import { useEffect, useState } from "react";
import { Button } from "./Button";

const ICONS = { Copy, Copied: Check, "Not copied": X };
const CONFIRMATION_MS = 1500;

export function CopyButton({ text, what }: { text: string; what: string }) {
  const [word, setWord] = useState<keyof typeof ICONS>("Copy");

  useEffect(() => {
    if (word === "Copy") return;
    const timer = setTimeout(() => setWord("Copy"), CONFIRMATION_MS);
    return () => clearTimeout(timer);
  }, [word]);

  async function copy() {
    try {
      await navigator.clipboard.writeText(text);
      setWord("Copied");
    } catch {
      setWord("Not copied");
    }
  }

  return (
    <Button variant="quiet" small icon={ICONS[word]} aria-label={`${word} ${what}`} onClick={copy}>
      {word}
    </Button>
  );
}
