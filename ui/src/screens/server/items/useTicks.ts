import { useCallback, useState } from "react";

/** The keys of the rows whose boxes are ticked. */
export function useTicks() {
  const [keys, setKeys] = useState<ReadonlySet<string>>(new Set());
  const set = useCallback((changed: string[], ticked: boolean) => {
    setKeys(
      (before) => new Set(ticked ? [...before, ...changed] : [...before].filter((key) => !changed.includes(key))),
    );
  }, []);
  return { keys, set, clear: () => setKeys(new Set()) };
}
