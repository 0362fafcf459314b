//! The one rule for where a confined server may connect.

use std::io;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};

use if_addrs::IfAddr;
use ipnet::{IpNet, Ipv4Net, Ipv6Net};

use crate::{Destination, Grants, Network};

/// The ports that are open at every public address. Others stay closed so that, for example, no buyer
/// sends mail from the owner's address.
pub const WEB_PORTS: [u16; 2] = [80, 443];

/// Names with these endings lead to the local network.
const LOCAL_ENDINGS: &[&str] = &[
    "arpa",
    "corp",
    "home",
    "internal",
    "intranet",
    "lan",
    "local",
    "localdomain",
    "localhost",
];

const fn v4(octets: [u8; 4], length: u8) -> Ipv4Net {
    let address = Ipv4Addr::new(octets[0], octets[1], octets[2], octets[3]);
    Ipv4Net::new_assert(address, length)
}

const fn v6(first: u16, second: u16, length: u8) -> Ipv6Net {
    Ipv6Net::new_assert(Ipv6Addr::new(first, second, 0, 0, 0, 0, 0, 0), length)
}

const NOT_PUBLIC_V4: &[Ipv4Net] = &[
    v4([0, 0, 0, 0], 8),
    v4([10, 0, 0, 0], 8),
    // Carriers' and Tailscale's networks, and Alibaba's metadata service.
    v4([100, 64, 0, 0], 10),
    v4([127, 0, 0, 0], 8),
    // Azure's service for its guests.
    v4([168, 63, 129, 16], 32),
    // Link-local, which holds most clouds' metadata services.
    v4([169, 254, 0, 0], 16),
    v4([172, 16, 0, 0], 12),
    // Protocol assignments, and Oracle's metadata service.
    v4([192, 0, 0, 0], 24),
    v4([192, 168, 0, 0], 16),
    // Meant for benchmarks, and used by VPNs.
    v4([198, 18, 0, 0], 15),
    // Multicast, reserved and broadcast.
    v4([224, 0, 0, 0], 3),
];
const GLOBAL_V6: Ipv6Net = v6(0x2000, 0, 3);
const TEREDO: Ipv6Net = v6(0x2001, 0, 32);
const SIX_TO_FOUR: Ipv6Net = v6(0x2002, 0, 16);
const NAT64: Ipv6Net = v6(0x64, 0xff9b, 96);

/// The networks that this computer is on. Their addresses may look public.
pub fn own_networks() -> io::Result<Vec<IpNet>> {
    let networks = if_addrs::get_if_addrs()?.into_iter().map(|interface| {
        let (address, length) = match interface.addr {
            IfAddr::V4(own) => (IpAddr::from(own.ip), own.prefixlen),
            // DHCPv6 gives an address a prefix of 128, though its neighbours share 64 bits.
            IfAddr::V6(own) => (IpAddr::from(own.ip), own.prefixlen.min(64)),
        };
        IpNet::new(address, length).unwrap_or(address.into())
    });
    Ok(networks.collect())
}

/// Whether an address is on the public internet, and on none of this computer's own networks.
pub fn is_public(address: IpAddr, own_networks: &[IpNet]) -> bool {
    let address = address.to_canonical();
    if own_networks.iter().any(|own| own.contains(&address)) {
        return false;
    }
    let is_public_v4 =
        |bits: u128| is_public(Ipv4Addr::from_bits(bits as u32).into(), own_networks);
    match address {
        IpAddr::V4(address) => !NOT_PUBLIC_V4.iter().any(|range| range.contains(&address)),
        // These two lead to the IPv4 address inside them.
        IpAddr::V6(address) if NAT64.contains(&address) => is_public_v4(address.to_bits()),
        IpAddr::V6(address) if SIX_TO_FOUR.contains(&address) => {
            is_public_v4(address.to_bits() >> 80)
        }
        IpAddr::V6(address) => GLOBAL_V6.contains(&address) && !TEREDO.contains(&address),
    }
}

/// Whether a host's name is plainly not on the public internet, judged without looking it up.
pub fn is_local_name(name: &str) -> bool {
    name.rsplit_once('.')
        .is_none_or(|(_, ending)| LOCAL_ENDINGS.contains(&ending))
}

impl Grants {
    /// Whether the server may connect to `address`. `name` is a name that Tollbar itself resolved to it.
    pub(crate) fn allows(
        &self,
        name: Option<&str>,
        address: SocketAddr,
        own_networks: &[IpNet],
    ) -> bool {
        let by_address = Destination::from(address);
        let is_granted = self.hosts.iter().any(|host| {
            let has_name = name.is_some() && host.name() == name;
            *host == by_address || has_name && host.port() == address.port()
        });
        let is_web = self.network == Network::Internet && WEB_PORTS.contains(&address.port());
        is_granted || is_web && is_public(address.ip(), own_networks)
    }

    /// Without the internet, looking up a name that was not granted could itself carry data out.
    pub(crate) fn may_look_up(&self, name: &str) -> bool {
        let is_granted = self.hosts.iter().any(|host| host.name() == Some(name));
        is_granted || self.network == Network::Internet
    }

    /// Each port at which something may be reached.
    pub(crate) fn ports(&self) -> Vec<u16> {
        let mut ports: Vec<u16> = self.hosts.iter().map(Destination::port).collect();
        if self.network == Network::Internet {
            ports.extend(WEB_PORTS);
        }
        ports.sort_unstable();
        ports.dedup();
        ports
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn allows(grants: &Grants, name: Option<&str>, address: &str) -> bool {
        let own = ["203.0.113.7/28", "2a01:4f8:1:2::7/64"].map(|own| own.parse().unwrap());
        grants.allows(name, address.parse().unwrap(), &own)
    }

    #[test]
    fn the_internet_is_the_web_at_public_addresses() {
        for address in [
            "93.184.216.34:443",
            "172.32.0.1:80",
            "203.0.113.16:80",
            "[2606:4700::1111]:443",
            "[64:ff9b::5db8:d822]:443",
        ] {
            assert!(allows(&Grants::default(), None, address), "{address}");
        }
        assert!(!allows(&Grants::default(), None, "93.184.216.34:25"));
    }

    #[test]
    fn this_computer_and_its_networks_are_not_the_internet() {
        for host in [
            "0.0.0.0",
            "127.0.0.1",
            "127.9.9.9",
            "10.1.2.3",
            "172.31.255.255",
            "192.168.1.1",
            "100.100.100.200",
            "169.254.169.254",
            "168.63.129.16",
            "192.0.0.192",
            "224.0.0.251",
            "255.255.255.255",
            "203.0.113.7",
            "203.0.113.1",
            "[::]",
            "[::1]",
            "[::7f00:1]",
            "[fe80::1]",
            "[fd00:ec2::254]",
            "[ff02::1]",
            "[64:ff9b:1::a00:1]",
            "[2001::1]",
            "[2a01:4f8:1:2::1]",
        ] {
            let address = format!("{host}:443");
            assert!(
                !allows(&Grants::default(), Some("example.com"), &address),
                "{host}"
            );
        }
    }

    #[test]
    fn a_granted_host_opens_that_host_and_port_alone() {
        let hosts = ["localhost:5432", "nas.lan:445", "10.0.0.5:22"];
        let grants = Grants {
            hosts: hosts.map(|host| host.parse().unwrap()).into(),
            network: Network::None,
            ..Grants::default()
        };
        assert!(allows(&grants, None, "127.0.0.1:5432"));
        assert!(allows(&grants, None, "[::1]:5432"));
        assert!(allows(&grants, Some("nas.lan"), "192.168.1.9:445"));
        assert!(allows(&grants, None, "10.0.0.5:22"));
        assert!(!allows(&grants, None, "127.0.0.1:22"));
        assert!(!allows(&grants, None, "10.0.0.6:22"));
        assert!(!allows(&grants, None, "192.168.1.9:445"));
        assert!(!allows(&grants, Some("nas.lan"), "192.168.1.9:22"));
        assert!(!allows(&grants, None, "93.184.216.34:443"));
    }

    #[test]
    fn without_the_internet_only_granted_names_are_looked_up() {
        let grants = Grants {
            hosts: vec!["db.test:5432".parse().unwrap()],
            network: Network::None,
            ..Grants::default()
        };
        assert!(grants.may_look_up("db.test"));
        assert!(!grants.may_look_up("data.db.test"));
        assert!(Grants::default().may_look_up("data.db.test"));
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(9), cases: 2000, ..ProptestConfig::default() })]

        #[test]
        fn an_ipv4_address_is_judged_alike_inside_any_ipv6_form(bits: u32) {
            let address = Ipv4Addr::from_bits(bits);
            let expected = is_public(address.into(), &[]);
            let nat64 = Ipv6Addr::from_bits(NAT64.addr().to_bits() | u128::from(bits));
            let six_to_four = Ipv6Addr::from_bits(SIX_TO_FOUR.addr().to_bits() | u128::from(bits) << 80);
            for form in [address.to_ipv6_mapped(), nat64, six_to_four] {
                prop_assert_eq!(is_public(form.into(), &[]), expected);
            }
            let is_local = address.is_private() || address.is_loopback() || address.is_link_local();
            prop_assert!(!(is_local && expected));
        }
    }
}
