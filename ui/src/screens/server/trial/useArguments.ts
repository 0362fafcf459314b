import { useMemo, useState } from "react";
import { argumentsOf, fromJson, type Typed, toJson } from "./schema";

/** A test's arguments, typed into a form or as raw JSON. Switching between the two keeps them. */
export function useArguments(inputSchema: unknown) {
  const all = useMemo(() => argumentsOf(inputSchema), [inputSchema]);
  const [typed, setTyped] = useState<Typed>(new Map());
  const [raw, setRaw] = useState<{ json: string; problem?: string }>();
  const json = raw?.json ?? toJson(all, typed);

  function showRaw(on: boolean) {
    if (on) return setRaw({ json });
    const read = fromJson(all, json);
    if ("problem" in read) return setRaw({ json, problem: read.problem });
    setTyped(read.typed);
    setRaw(undefined);
  }

  return {
    all,
    typed,
    json,
    raw,
    showRaw,
    type: (name: string, text: string) => setTyped(new Map(typed).set(name, text)),
    typeRaw: (json: string) => setRaw({ json }),
  };
}
