import { clsx } from "clsx";
import { Fragment } from "react";
import type { Item } from "../api/generated";
import styles from "./ItemName.module.css";
import { KINDS } from "./kinds";

type Props = { server?: string; item: Item };

/** `docs/search_docs` on one line, with the server played down. Other kinds have their icon for the slash. */
export function ItemName({ server, item: { kind, name } }: Props) {
  const { label, icon: Icon, namedByUri } = KINDS[kind];
  const isTool = kind === "tool";
  const prefix = server && <span className={styles.server}>{isTool ? `${server}/` : server}</span>;
  return (
    <code className={styles.line} title={`${label} ${name}`}>
      {!isTool && prefix}
      {!isTool && <Icon role="img" aria-label={label} />}
      <span className={clsx("truncate", namedByUri && styles.keepEnd)}>
        {isTool && prefix}
        <bdi dir="ltr">{name}</bdi>
      </span>
    </code>
  );
}

/** A name over a few lines. A URI breaks after its slashes where it can. */
export function WrappedName({ name }: { name: string }) {
  return (
    <code className={styles.wrapped} title={name}>
      {name.split(/(?<=\/)(?!\/)/).map((part, position) => (
        // biome-ignore lint/suspicious/noArrayIndexKey: the same part may stand twice
        <Fragment key={position}>
          {part}
          <wbr />
        </Fragment>
      ))}
    </code>
  );
}
