import { TriangleAlert } from "lucide-react";
import type { Place, Problem } from "./draft";
import styles from "./Plan.module.css";

/** Shows the problem if it is about this place. */
export function PlanProblem({ problem, at }: { problem: Problem | undefined; at: Place }) {
  if (problem?.place !== at) return null;
  return (
    <p ref={reveal} className={styles.problem} role="alert">
      <TriangleAlert />
      {problem.text}
    </p>
  );
}

// Save is in the footer, so what it refuses may be out of sight.
function reveal(problem: HTMLElement | null): void {
  problem?.scrollIntoView({ block: "nearest" });
}
