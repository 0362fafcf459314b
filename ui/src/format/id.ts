/** An address or a hash as `0x7c1e…a94f`, and a buyer's id as `b_7f3a91c2`. A label stays as it is. */
export function shortenId(id: string): string {
  if (/^0x[0-9a-f]{40,}$/i.test(id)) return `${id.slice(0, 6)}…${id.slice(-4)}`;
  return /^b_[0-9a-f]{16}$/.test(id) ? id.slice(0, 10) : id;
}
