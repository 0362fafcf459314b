import type { KindView, Mode, RailView } from "../../api/generated";
import { ProviderCard } from "./provider/ProviderCard";
import { WalletCard } from "./wallet/WalletCard";

type Props = { mode: Mode; kinds: KindView[]; rails: RailView[] };

/** A card for each way to pay. Most sellers want the first provider or wallets, so those come first. */
export function RailCards({ mode, kinds, rails }: Props) {
  const providers = rails.filter((view) => view.rail === "provider");
  const [first, ...others] = kinds.map((kind) => (
    <ProviderCard key={kind.kind} mode={mode} kind={kind} saved={providers.find((view) => view.kind === kind.kind)} />
  ));
  return (
    <>
      {first}
      <WalletCard mode={mode} wallet={rails.find((view) => view.rail === "wallet")} />
      {others}
    </>
  );
}
