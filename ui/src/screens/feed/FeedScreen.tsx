import { keepPreviousData } from "@tanstack/react-query";
import { Pause, Play } from "lucide-react";
import { useState } from "react";
import type { FeedRow, GetFeed, Mode } from "../../api/generated";
import { useRead, useServers } from "../../api/hooks";
import { Button } from "../../components/Button";
import { SearchInput, Select } from "../../components/Field";
import { PageHeader, Row, Scroll, Spacer, Split } from "../../components/Layout";
import { Loaded } from "../../components/Loaded";
import { StateMark } from "../../components/ServerState";
import { CallBars } from "./CallBars";
import { CallTable } from "./CallTable";
import styles from "./Feed.module.css";
import { NoCalls } from "./NoCalls";
import { OutcomeTiles } from "./OutcomeTiles";
import { StoryPane } from "./StoryPane";

const WINDOWS = [
  { value: 120, label: "Last 2 minutes" },
  { value: 600, label: "Last 10 minutes" },
  { value: 3600, label: "Last hour" },
];

const ROWS_PER_PAGE = 50;

type Filter = Pick<GetFeed, "server" | "outcome" | "search">;
const UNFILTERED: Filter = { server: null, outcome: null, search: "" };

export function FeedScreen({ mode }: { mode: Mode }) {
  const servers = useServers().data ?? [];
  const [filter, setFilter] = useState(UNFILTERED);
  const [windowSeconds, setWindowSeconds] = useState(120);
  const [limit, setLimit] = useState(ROWS_PER_PAGE);
  const [pausedAtMs, setPausedAtMs] = useState<number>();
  const [selected, setSelected] = useState<FeedRow>();
  const paused = pausedAtMs !== undefined;

  const feed = useRead(
    "feed",
    { mode, ...filter, window_seconds: windowSeconds, after_seq: 0, until_ms: pausedAtMs, limit },
    {
      frozen: paused,
      placeholderData: keepPreviousData,
      gcTime: 0,
      // The bars slide with the clock even while no call arrives.
      refetchInterval: ({ state }) => !paused && (state.data?.bar_seconds ?? 1) * 1000,
    },
  );

  function narrow(change: Partial<Filter>) {
    setFilter({ ...filter, ...change });
    setLimit(ROWS_PER_PAGE);
  }

  const streaming = !paused && !feed.isError;
  const isFiltered = Object.values(filter).some(Boolean);
  const serverOptions = [
    { value: "", label: "All servers" },
    ...servers.map(({ name }) => ({ value: name, label: name })),
  ];

  return (
    <>
      <PageHeader title="Feed">
        <Row className={styles.stream}>
          <StateMark state={streaming ? "running" : "stopped"} />
          <span role="status">{streaming ? "Streaming" : paused ? "Paused" : "Stopped"}</span>
        </Row>
        <Spacer />
        <SearchInput
          label="Search name, buyer or call id"
          value={filter.search}
          onText={(search) => narrow({ search })}
        />
        <Select
          aria-label="Server"
          className={styles.server}
          options={serverOptions}
          value={filter.server ?? ""}
          onPick={(server) => narrow({ server: server || null })}
        />
        <Select aria-label="Time window" options={WINDOWS} value={windowSeconds} onPick={setWindowSeconds} />
        <Button icon={paused ? Play : Pause} onClick={() => setPausedAtMs(paused ? undefined : Date.now())}>
          {paused ? "Resume" : "Pause"}
        </Button>
      </PageHeader>
      <Loaded query={feed}>
        {({ rows, counts, bars, bar_seconds }) => (
          <Split pane={selected && <StoryPane mode={mode} row={selected} rows={rows} onSelect={setSelected} />}>
            <div className={styles.overview}>
              <OutcomeTiles counts={counts} outcome={filter.outcome} onPick={(outcome) => narrow({ outcome })} />
              <CallBars bars={bars} barSeconds={bar_seconds} counts={counts} />
            </div>
            <Scroll>
              {rows.length > 0 ? (
                <CallTable rows={rows} selectedSeq={selected?.seq} onSelect={setSelected} />
              ) : (
                <NoCalls mode={mode} onClear={isFiltered ? () => narrow(UNFILTERED) : undefined} />
              )}
              {rows.length === limit && (
                <Button className={styles.older} small onClick={() => setLimit(limit + ROWS_PER_PAGE)}>
                  Show older calls
                </Button>
              )}
            </Scroll>
          </Split>
        )}
      </Loaded>
    </>
  );
}
