import styles from "./Plan.module.css";

const FIGURES = /(\$[\d,]+(?:\.\d+)?|\b[\d,]+ free\b|^Free\b)/;

/** A plan in the engine's words, with its figures picked out. */
export function Summary({ children }: { children: string }) {
  // A comparison stays on one line.
  const words = children.replace(/ ([<>]=?|×) /g, "\u00a0$1\u00a0");
  return words.split(FIGURES).map((part, at) =>
    at % 2 === 1 ? (
      // biome-ignore lint/suspicious/noArrayIndexKey: the same figure may stand twice
      <strong key={at} className={styles.figure}>
        {part}
      </strong>
    ) : (
      part
    ),
  );
}
