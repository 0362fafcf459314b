import { useEffect, useState } from "react";

const PAUSE_MS = 200;

/** `value` as it was when the typing last paused. It must keep its identity between changes. */
export function useSettled<Value>(value: Value): Value {
  const [settled, setSettled] = useState(value);
  useEffect(() => {
    const timer = setTimeout(() => setSettled(value), PAUSE_MS);
    return () => clearTimeout(timer);
  }, [value]);
  return settled;
}
