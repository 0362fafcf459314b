import type { ItemView } from "../../../api/generated";
import { useCommand } from "../../../api/hooks";
import { Button } from "../../../components/Button";
import { KINDS } from "../../../components/kinds";
import { ErrorNotice, Notice } from "../../../components/Notice";
import { formatPrice } from "./PriceEditor";

/** Setting the same price again is how the engine is told that a change has been seen. */
export function ChangeNotice({ server, item: { kind, name, price } }: { server: string; item: ItemView }) {
  const setPrice = useCommand("price_set");
  const accept = (
    <Button
      small
      busy={setPrice.isPending}
      onClick={() => setPrice.mutate({ server, item: { kind, name }, price: formatPrice(price) })}
    >
      Accept the change
    </Button>
  );
  return (
    <>
      <Notice banner tone="neutral" actionBelow action={accept}>
        <strong>What this {KINDS[kind].noun} takes or returns has changed</strong> since you priced it. It is still on
        sale, so check that the price still fits.
      </Notice>
      <ErrorNotice banner error={setPrice.error} />
    </>
  );
}
