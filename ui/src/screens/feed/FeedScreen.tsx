import { ArrowUp, Pause, Play } from "lucide-react";
import { useState } from "react";
import type { FeedRow, Mode } from "../../api/generated";
import { Button } from "../../components/Button";
import { SearchInput, Select } from "../../components/Field";
import { PageHeader, Row, Spacer } from "../../components/Layout";
import { Loaded } from "../../components/Loaded";
import { ErrorNotice } from "../../components/Notice";
import { StateMark } from "../../components/ServerState";
import { formatCount, plural } from "../../format/count";
import { CallBars } from "./CallBars";
import { CallList } from "./CallList";
import styles from "./Feed.module.css";
import { Filters } from "./Filters";
import { UNFILTERED, useFilter } from "./filter";
import { OutcomeTiles } from "./OutcomeTiles";
import { useHold } from "./useHold";
import { useNewest } from "./useNewest";

const WINDOWS = [
  { value: 120, label: "Last 2 minutes" },
  { value: 600, label: "Last 10 minutes" },
  { value: 3600, label: "Last hour" },
];

export function FeedScreen({ mode }: { mode: Mode }) {
  const [filter, narrow] = useFilter();
  const [windowSeconds, setWindowSeconds] = useState(120);
  const [pausedAtMs, setPausedAtMs] = useState<number>();
  const [open, setOpen] = useState<FeedRow>();
  const { hold, isHeld, wantsOlder } = useHold();
  const newest = useNewest({ mode, filter, windowSeconds, pausedAtMs, isHeld, openId: open?.id });
  const { shown, source, overview, waiting } = newest;
  const paused = pausedAtMs !== undefined;
  const state = source.isError ? "Stopped" : paused ? "Paused" : newest.isStill ? "Holding still" : "Streaming";
  const clear = () => narrow(UNFILTERED);

  function follow() {
    setPausedAtMs(undefined);
    hold.release();
    newest.catchUp();
  }

  return (
    <>
      <PageHeader title="Feed">
        <Row className={styles.stream}>
          <StateMark state={state === "Streaming" ? "running" : "stopped"} />
          <span role="status">{state}</span>
        </Row>
        <Spacer />
        <SearchInput
          label="Search name, buyer or call id"
          value={filter.search}
          onText={(search) => narrow({ search })}
        />
        <Select aria-label="Time window" options={WINDOWS} value={windowSeconds} onPick={setWindowSeconds} />
        <Button icon={paused ? Play : Pause} onClick={paused ? follow : () => setPausedAtMs(Date.now())}>
          {paused ? "Resume" : "Pause"}
        </Button>
      </PageHeader>
      {source.error && source.error.code !== "internal" && filter.buyer ? (
        <ErrorNotice
          banner
          error={source.error}
          action={
            <Button small onClick={clear}>
              Clear the filters
            </Button>
          }
        />
      ) : (
        (source.isError || !shown) && <Loaded query={source}>{() => null}</Loaded>
      )}
      {shown && overview && (
        <CallList
          mode={mode}
          shown={shown}
          hold={hold}
          wantsOlder={wantsOlder || paused}
          open={open}
          onOpen={setOpen}
          onClear={clear}
        >
          <div className={styles.overview}>
            <OutcomeTiles counts={overview.counts} outcome={filter.outcome} onPick={(outcome) => narrow({ outcome })} />
            <CallBars bars={overview.bars} barSeconds={overview.bar_seconds} counts={overview.counts} />
          </div>
          <Row className={styles.filters}>
            <Filters mode={mode} filter={filter} onNarrow={narrow} />
            <Spacer />
            {waiting && waiting.calls > 0 && (
              <Button className={styles.waiting} variant="primary" small icon={ArrowUp} onClick={follow}>
                {waiting.orMore ? `${formatCount(waiting.calls)}+ new calls` : plural(waiting.calls, "new call")}
              </Button>
            )}
          </Row>
        </CallList>
      )}
    </>
  );
}
