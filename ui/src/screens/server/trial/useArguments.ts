import { useState } from "react";
import type { FormField } from "../../../api/generated";
import { fromJson, type Typed, toJson } from "./form";

/** A test's arguments, typed into a form or as raw JSON. Switching between the two keeps them. */
export function useArguments(all: FormField[]) {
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
    typed,
    json,
    raw,
    showRaw,
    type: (name: string, text: string) => setTyped(new Map(typed).set(name, text)),
    typeRaw: (json: string) => setRaw({ json }),
  };
}
