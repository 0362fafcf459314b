import { shortenId } from "../format/id";

/** A buyer's label, id or wallet address, short enough for a list. */
export function Buyer({ name }: { name: string }) {
  return <bdi title={name}>{shortenId(name)}</bdi>;
}
