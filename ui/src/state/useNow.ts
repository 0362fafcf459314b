import { useEffect, useReducer } from "react";

const TICK_MS = 20_000;

/** The time, renewed often enough for labels that count minutes. */
export function useNow(): number {
  const [, tick] = useReducer((ticks: number) => ticks + 1, 0);
  useEffect(() => {
    const timer = setInterval(tick, TICK_MS);
    return () => clearInterval(timer);
  }, []);
  return Date.now();
}
