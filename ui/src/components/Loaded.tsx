import type { UseQueryResult } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { Button, Spinner } from "./Button";
import styles from "./Loaded.module.css";
import { ErrorNotice } from "./Notice";

type Props<Data> = { query: UseQueryResult<Data>; children: (data: Data) => ReactNode };

export function Loading() {
  return (
    <p className={styles.loading} role="status">
      <Spinner /> Loading…
    </p>
  );
}

/** Shows a read's loading and error states. What was read before stays, so a failed reread loses no typing. */
export function Loaded<Data>({ query, children }: Props<Data>) {
  const retry = (
    <Button small onClick={() => query.refetch()}>
      Try again
    </Button>
  );
  return (
    <>
      <ErrorNotice banner error={query.error} action={retry} />
      {query.isPending && <Loading />}
      {query.data !== undefined && children(query.data)}
    </>
  );
}
