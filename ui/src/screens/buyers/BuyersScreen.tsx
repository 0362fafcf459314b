import { keepPreviousData } from "@tanstack/react-query";
import { KeyRound, SearchX, Users } from "lucide-react";
import { useMemo, useState } from "react";
import type { BuyerOrder, Mode } from "../../api/generated";
import { useRead } from "../../api/hooks";
import { Button } from "../../components/Button";
import { Empty } from "../../components/Empty";
import { type Option, SearchInput, Select } from "../../components/Field";
import { PageHeader, Spacer, Split } from "../../components/Layout";
import { Loaded } from "../../components/Loaded";
import { plural } from "../../format/count";
import { openBuyer, useRoute } from "../../state/route";
import { BuyerTable } from "./BuyerTable";
import { IssueKey } from "./keys/IssueKey";
import { BuyerPane } from "./pane/BuyerPane";
import { pageOf } from "./useBuyerRows";

const ORDERS: Option<BuyerOrder>[] = [
  { value: "newest", label: "Newest first" },
  { value: "last_call", label: "Latest call" },
  { value: "spent", label: "Most spent" },
  { value: "balance", label: "Highest balance" },
  { value: "name", label: "By name" },
];

export function BuyersScreen({ mode }: { mode: Mode }) {
  const openId = useRoute((route) => (route.screen === "buyers" ? route.buyer : undefined));
  const [search, setSearch] = useState("");
  const [order, setOrder] = useState<BuyerOrder>("newest");
  const [issuing, setIssuing] = useState(false);
  const listing = useMemo(() => ({ mode, search: search.trim(), order }), [mode, search, order]);
  const firstPage = useRead("buyer_page", pageOf(listing, 0), { placeholderData: keepPreviousData, gcTime: 0 });

  const nobody = listing.search ? (
    <Empty
      icon={SearchX}
      title="No buyers match"
      action={<Button onClick={() => setSearch("")}>Clear the search</Button>}
    >
      Search by part of a name, a buyer's id or a key's id.
    </Empty>
  ) : (
    <Empty
      icon={Users}
      title={`No ${mode} buyers yet`}
      action={<Button onClick={() => setIssuing(true)}>Issue the first key</Button>}
    >
      Anyone who pays appears here. To let in a teammate or a partner yourself, issue them a key.
    </Empty>
  );

  return (
    <>
      <PageHeader title="Buyers">
        <small role="status">{firstPage.data?.real_total ? plural(firstPage.data.real_total, "buyer") : null}</small>
        <Spacer />
        <SearchInput label="Search name, id or key id" value={search} onText={setSearch} />
        <Select aria-label="Sort" options={ORDERS} value={order} onPick={setOrder} />
        <Button variant="primary" icon={KeyRound} onClick={() => setIssuing(true)}>
          Issue a key
        </Button>
      </PageHeader>
      <Split pane={openId && <BuyerPane key={openId} mode={mode} id={openId} onClose={() => openBuyer(undefined)} />}>
        <Loaded query={firstPage}>
          {(page) =>
            page.total > 0 ? (
              <BuyerTable listing={listing} firstPage={page} openId={openId} onOpen={openBuyer} />
            ) : (
              nobody
            )
          }
        </Loaded>
      </Split>
      {issuing && <IssueKey mode={mode} onIssued={openBuyer} onClose={() => setIssuing(false)} />}
    </>
  );
}
