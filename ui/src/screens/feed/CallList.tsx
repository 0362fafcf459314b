import { type KeyboardEvent, type ReactNode, useCallback, useEffect, useMemo, useState } from "react";
import type { FeedRow, Mode } from "../../api/generated";
import { Button, Spinner } from "../../components/Button";
import { Split } from "../../components/Layout";
import { ErrorNotice } from "../../components/Notice";
import { CallTable } from "./CallTable";
import { neighbours } from "./call";
import styles from "./Feed.module.css";
import { isFiltered } from "./filter";
import { ListFooter } from "./ListFooter";
import { NoCalls } from "./NoCalls";
import { StoryPane } from "./StoryPane";
import type { Hold } from "./useHold";
import type { Shown } from "./useNewest";
import { useOlder } from "./useOlder";

type Props = {
  mode: Mode;
  shown: Shown;
  hold: Hold;
  wantsOlder: boolean;
  open: FeedRow | undefined;
  onOpen: (call: FeedRow | undefined) => void;
  onClear: () => void;
  /** What stands above the rows. */
  children: ReactNode;
};

/** A list that is held or on file is not read again, so a refund that is made beside it marks its row here. */
function useRefundMarks(listed: FeedRow[]) {
  const [times, setTimes] = useState<Record<number, number>>({});
  const markRefunded = useCallback(({ id }: FeedRow) => setTimes((times) => ({ ...times, [id]: Date.now() })), []);
  const calls = useMemo(
    () => listed.map((call) => (call.id in times ? { ...call, refunded_at_ms: times[call.id] ?? null } : call)),
    [listed, times],
  );
  return { calls, markRefunded };
}

/** The rows, and beside them the open call. */
export function CallList({ mode, shown, hold, wantsOlder, open, onOpen, onClear, children }: Props) {
  const listing = useOlder(mode, shown, wantsOlder);
  const { hasMoreOnFile, isLoading, failed, readMore } = listing;
  const { calls, markRefunded } = useRefundMarks(listing.calls);
  const { filter } = shown;
  // A search for words that match nothing would read the whole ledger, so it reads on only when asked.
  const readsOnScroll = wantsOlder && hasMoreOnFile && !isLoading && !failed && !filter.search.trim();

  // biome-ignore lint/correctness/useExhaustiveDependencies: another filter starts at the top
  useEffect(() => hold.release(), [filter]);

  function showOlder() {
    hold.browse();
    hold.scroller.current?.scrollBy(0, hold.scroller.current.scrollHeight);
    if (hasMoreOnFile) readMore();
  }

  const close = useCallback(() => {
    hold.scroller.current?.querySelector<HTMLElement>("[aria-current=true] button")?.focus({ preventScroll: true });
    onOpen(undefined);
  }, [hold, onOpen]);

  function closeOnEscape({ key, target, currentTarget }: KeyboardEvent) {
    // React also hands on the keys of dialogs and menus, which Escape closes first.
    if (key === "Escape" && open && currentTarget.contains(target as Node)) close();
  }

  const retry = (
    <Button small onClick={() => failed?.refetch()}>
      Try again
    </Button>
  );
  const pane = open && (
    <StoryPane
      mode={mode}
      call={open}
      {...neighbours(calls, open)}
      onOpen={onOpen}
      onRefunded={markRefunded}
      onClose={close}
    />
  );
  const empty = isLoading ? (
    <p className={styles.looking}>
      <Spinner /> Looking on file…
    </p>
  ) : (
    <NoCalls mode={mode} onClear={isFiltered(filter) ? onClear : undefined} />
  );
  return (
    // biome-ignore lint/a11y/noStaticElementInteractions: it only hears the keys of the controls within
    <div className={styles.body} onKeyDown={closeOnEscape}>
      <Split pane={pane}>
        {children}
        <ErrorNotice banner error={failed?.error ?? null} action={retry} />
        <CallTable
          calls={calls}
          openId={open?.id}
          hold={hold}
          onOpen={onOpen}
          onNearEnd={readsOnScroll ? readMore : undefined}
        >
          {calls.length === 0 ? empty : undefined}
        </CallTable>
        <ListFooter listing={listing} onOlder={showOlder} />
      </Split>
    </div>
  );
}
