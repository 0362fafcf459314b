import { useQueries } from "@tanstack/react-query";
import { memo } from "react";
import { control } from "../../api/control";
import type { Mode, ServerView } from "../../api/generated";
import { useRead, useServers } from "../../api/hooks";
import { Button } from "../../components/Button";
import { Buyer } from "../../components/Buyer";
import { ItemName } from "../../components/ItemName";
import { keyOf } from "../../components/kinds";
import { shortenId } from "../../format/id";
import styles from "./Feed.module.css";
import { type Filter, isFiltered, UNFILTERED } from "./filter";
import { Choice, ChoicesNote, MOST_CHOICES, Picker } from "./Picker";

type Props = { mode: Mode; filter: Filter; onNarrow: (change: Partial<Filter>) => void };

export const Filters = memo(function Filters({ mode, filter, onNarrow }: Props) {
  const { server, item, buyer } = filter;
  const servers = useServers().data ?? [];
  const narrowed = servers.filter(({ id }) => id === (server ?? id));
  const named = useRead("buyer_show", { mode, buyer: buyer ?? "" }, { enabled: buyer !== undefined, frozen: true });
  const pickThen = (close: () => void) => (change: Partial<Filter>) => {
    onNarrow(change);
    close();
  };
  return (
    <>
      <Picker
        noun="server"
        chosen={server && (narrowed[0]?.name ?? "A removed server")}
        onClear={() => onNarrow({ server: undefined, item: undefined })}
      >
        {(search, close) => <Servers servers={servers} search={search} onPick={pickThen(close)} />}
      </Picker>
      <Picker noun="tool" chosen={item?.name} onClear={() => onNarrow({ item: undefined })}>
        {(search, close) => <Items servers={narrowed} search={search} onPick={pickThen(close)} />}
      </Picker>
      <Picker
        noun="buyer"
        chosen={buyer && shortenId(named.data?.label ?? buyer)}
        onClear={() => onNarrow({ buyer: undefined })}
      >
        {(search, close) => <Buyers mode={mode} search={search} onPick={pickThen(close)} />}
      </Picker>
      {isFiltered(filter) && (
        <Button className={styles.roomy} variant="quiet" small onClick={() => onNarrow(UNFILTERED)}>
          Reset
        </Button>
      )}
    </>
  );
});

type ChoicesProps = { search: string; onPick: Props["onNarrow"] };

function Servers({ servers, search, onPick }: ChoicesProps & { servers: ServerView[] }) {
  const found = servers.filter(({ name }) => name.toLowerCase().includes(search));
  return (
    <>
      {found.slice(0, MOST_CHOICES).map(({ id, name }) => (
        <Choice key={id} id={`server ${id}`} onPick={() => onPick({ server: id, item: undefined })}>
          {name}
        </Choice>
      ))}
      <ChoicesNote total={found.length} />
    </>
  );
}

function Items({ servers, search, onPick }: ChoicesProps & { servers: ServerView[] }) {
  const sheets = useQueries({
    queries: servers.map(({ id, name: server }) => ({
      queryKey: ["feed items", id],
      queryFn: async () => (await control("price_list", { server })).items.map(({ kind, name }) => ({ kind, name })),
    })),
  });
  const found = servers
    .flatMap((server, at) => sheets[at]?.data?.map((item) => ({ server, item })) ?? [])
    .filter(({ server, item }) => `${server.name}/${item.name}`.toLowerCase().includes(search));
  return (
    <>
      {found.slice(0, MOST_CHOICES).map(({ server, item }) => {
        const id = `${server.id} ${keyOf(item)}`;
        return (
          <Choice key={id} id={id} onPick={() => onPick({ server: server.id, item })}>
            <ItemName server={server.name} item={item} />
          </Choice>
        );
      })}
      <ChoicesNote
        total={found.length}
        isPending={sheets.some((sheet) => sheet.isPending)}
        error={found.length === 0 ? sheets.find((sheet) => sheet.error)?.error : null}
      />
    </>
  );
}

function Buyers({ mode, search, onPick }: ChoicesProps & { mode: Mode }) {
  const page = useRead(
    "buyer_page",
    { mode, search, order: "last_call", offset: 0, limit: MOST_CHOICES },
    { frozen: true, gcTime: 0, placeholderData: (before) => before },
  );
  return (
    <>
      {page.data?.buyers.map(({ id, label }) => (
        <Choice key={id} id={id} onPick={() => onPick({ buyer: id })}>
          <span className="truncate">
            <Buyer name={label ?? id} />
          </span>
          {label && <small>{shortenId(id)}</small>}
        </Choice>
      ))}
      <ChoicesNote total={page.data?.total ?? 0} isPending={page.isPending} error={page.error} />
    </>
  );
}
